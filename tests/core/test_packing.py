from collections import namedtuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from apps.core.jobs.packing import pack, unpack

plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.lists(inner).map(tuple) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(plain)
def test_plain_values_come_back_with_their_types(value):
    assert repr(unpack(pack(value))) == repr(value)


@given(
    arrays.arrays(
        arrays.scalar_dtypes() | arrays.unicode_string_dtypes(),
        arrays.array_shapes(min_dims=0, min_side=0),
    )
)
def test_arrays_keep_dtype_shape_layout_and_bits(array):
    for sent, back in zip([array, array.T], unpack(pack([array, array.T])), strict=True):
        assert (back.dtype, back.shape) == (sent.dtype, sent.shape)
        assert back.flags.f_contiguous == sent.flags.f_contiguous
        assert back.flags.writeable
        assert back.tobytes() == sent.tobytes()


def test_numpy_scalars_slices_and_look_alikes_come_back():
    value = [np.float32(0.1), np.float64("inf"), np.True_, np.arange(9)[::-2], ["tuple", 1], -0.0]
    assert repr(unpack(pack(value))) == repr(value)


@pytest.mark.parametrize(
    "value",
    [{1: 2}, {1}, np.array([None]), np.ma.array([1], mask=[1]), namedtuple("P", "x")(1), len],
)
def test_what_would_not_come_back_is_refused(value):
    with pytest.raises(TypeError, match="A map carries"):
        pack({"inside": [value]})
