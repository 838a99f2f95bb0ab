import functools

import adgen.jax
import jax
import jax.numpy as jnp
import numpy as np
import operators
import pytest
from jax.test_util import check_grads

jax.config.update("jax_enable_x64", True)


@functools.cache
def load(name):
    return adgen.jax.load(operators.SOURCE, name, **operators.OPTIONS[name])


def random(*shape, low=-1.0):
    return jnp.asarray(np.random.default_rng(sum(shape)).uniform(low, 1, shape))


# The operator and its reference, as functions of the arguments that have gradients, and those arguments.
CASES = {
    "scale": lambda scale: (
        lambda x, gain, bias: scale(x, gain, bias, jnp.ones(1), 70),
        lambda x, gain, bias: gain * jnp.sin(x) + bias.reshape(x.shape),
        (random(7, 10), random(), random(70)),
    ),
    "softmax": lambda softmax: (lambda x: softmax(x, 2, 70)[0], jax.nn.softmax, (random(2, 70),)),
    "simulate": lambda simulate: (
        lambda u, rates: simulate(u, rates, 9, 5),
        functools.partial(operators.simulate, jnp),
        (random(9), random(5)),
    ),
    "swing<3>": lambda swing: (
        lambda state, *rest: swing(state, 6, *rest),
        functools.partial(operators.swing, jnp),
        (random(6, 2), random(), 0.3, random(6, low=0.5), random(2)),
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_results_and_gradients_under_jit(name):
    function, reference, arguments = CASES[name](load(name))
    jax.tree.map(np.testing.assert_allclose, function(*arguments), jax.jit(reference)(*arguments))
    check_grads(jax.jit(function), arguments, order=1, modes=["rev"])


def test_maps_and_leaves_out_unwanted_gradients():
    def loss(x):
        return load("scale")(x, 2.0, None, jnp.ones(1), 5).sum()

    x = random(3, 5)
    np.testing.assert_allclose(jax.jit(jax.vmap(jax.grad(loss)))(x), 2 * jnp.cos(x))


def test_arguments_and_seeds_may_share_memory():
    x = random(4)
    found = jax.jit(jax.grad(lambda x: (sum(load("branch")(x, x, 1.0)) ** 2).sum()))(x)
    np.testing.assert_allclose(found, jax.grad(lambda x: ((x**3 + jnp.sin(x) + x * x + 1) ** 2).sum())(x))


def test_says_what_is_wrong():
    scale, x, mask = load("scale"), random(4), jnp.ones(1)
    with pytest.raises(TypeError, match="x is float32, but must be float64"):
        scale(x.astype("float32"), 1.0, None, mask, 4)
    with pytest.raises(ValueError, match=r"x has shape \(4,\), but must have 5 numbers"):
        scale(x, 1.0, None, mask, 5)
    with pytest.raises(TypeError, match="n is traced"):
        jax.jit(scale)(x, 1.0, None, mask, 4)
    with pytest.raises(RuntimeError, match="a gradient is wanted for mask"):
        jax.grad(lambda mask: scale(x, 1.0, None, mask, 4).sum())(mask)
    with pytest.raises(ValueError, match="cannot be differentiated"):
        jax.grad(lambda x: jax.grad(lambda x: scale(x, 1.0, None, mask, 4).sum())(x).sum())(x)
