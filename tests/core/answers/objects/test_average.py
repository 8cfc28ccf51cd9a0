import numpy as np
import pytest

from labelquorum.answers.objects.average import quantile, quantiles_by_object


@pytest.mark.parametrize("seed", range(5))
def test_the_kernel_gives_each_objects_quantiles(seed):
    rng = np.random.default_rng(seed)
    objects = np.unique(rng.integers(0, 12, 40), return_inverse=True)[1]
    values, weights, shares = rng.integers(0, 6, (40, 3)) * 1.0, rng.uniform(0.1, 9, 40), np.array([0.1, 0.5, 0.95])
    expected = [
        [quantile(column[own], weights[own], share) for column, share in zip(values.T, shares, strict=True)]
        for own in (objects == index for index in range(objects.max() + 1))
    ]
    np.testing.assert_allclose(quantiles_by_object(values, weights, objects, shares), expected)
