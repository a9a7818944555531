from biomarker_portal.cli import main

main(prog_name="biomarker-portal")
