from tests.world import World


def test_an_assay_that_no_round_could_use_says_so_until_it_is_finished(db):
    by = World().coordinator
    assay = by.post("assays", body={"name": "Plasma", "kind": "qpcr"})["id"]

    def warned():
        pages = by.page("study"), by.page("assay", assay)
        return [b"Its panel has no targets yet" in page.content for page in pages]

    assert warned() == [True, True]
    by.patch("assay", assay, body={"targets": ["miR-21-5p"]})
    assert warned() == [False, False]
