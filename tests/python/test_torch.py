import copy
import functools

import adgen.torch
import operators
import pytest
import torch

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
on_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="needs a GPU")


@functools.cache
def load(name):
    return adgen.torch.load(operators.SOURCE, name, **operators.OPTIONS[name])


def random(*shape, low=-1.0):
    return torch.empty(shape, dtype=torch.float64, device=DEVICE).uniform_(low, 1).requires_grad_()


def ones(count=1):
    return torch.ones(count, dtype=torch.float64, device=DEVICE)


def arguments_for(name):
    torch.manual_seed(0)
    return {
        "scale": (random(7, 10), random(), random(70), ones(), 70),
        "softmax": (random(2, 70), 2, 70),
        "simulate": (random(9), random(5), 9, 5),
        "swing<3>": (random(6, 2), 6, random(), random(), random(6, low=0.5), random(2)),
    }[name]


REFERENCES = {
    "scale": lambda x, gain, bias, mask, n: gain * x.sin() + bias.view_as(x),
    "softmax": lambda x, rows, columns: (x.softmax(1), x.argmax(1).int()),
    "simulate": lambda u, rates, n, steps: operators.simulate(torch, u, rates),
    "swing<3>": lambda state, count, *rest: operators.swing(torch, state, *rest),
}


@pytest.mark.parametrize("name", REFERENCES)
def test_results_gradients_and_registration(name):
    function, arguments = load(name), arguments_for(name)
    before = [own.clone() if isinstance(own, torch.Tensor) else own for own in arguments]
    torch.testing.assert_close(function(*arguments), REFERENCES[name](*arguments))
    torch.autograd.gradcheck(function, arguments, nondet_tol=1e-12)
    torch.library.opcheck(function.overload, arguments)
    torch.testing.assert_close(list(arguments), before, rtol=0, atol=0)


def test_compiles_into_one_graph_for_any_size():
    def loss(scale, x, gain):
        return scale(x.cos(), gain, None, ones(), x.numel()).square().sum()

    backend = "inductor" if DEVICE == "cuda" else "aot_eager"
    compiled = torch.compile(functools.partial(loss, load("scale")), fullgraph=True, dynamic=True, backend=backend)
    for count, stance in ((5, "default"), (130, "fail_on_recompile")):
        x, gain = random(count), random()
        with torch.compiler.set_stance(stance):
            found = torch.autograd.grad(compiled(x, gain), (x, gain))
        expected = torch.autograd.grad((gain * x.cos().sin()).square().sum(), (x, gain))
        torch.testing.assert_close(found, expected)


def test_takes_names_numbers_and_empty_tensors():
    x = random(3)
    (d_x,) = torch.autograd.grad(load("scale")(x, 2.0, n=3, mask=ones(), bias=None).sum(), x)
    torch.testing.assert_close(d_x, 2 * x.cos())
    nothing = random(0)
    assert torch.autograd.grad(load("scale")(nothing, 2.0, None, ones(), 0).sum(), nothing)[0].shape == (0,)


def test_arguments_and_seeds_may_share_memory_and_be_unaligned():
    whole = random(5)
    x = whole[1:]
    z, a, b = copy.deepcopy(load("branch"))(x, x, 1.0)
    (found,) = torch.autograd.grad((z + a + b).square().sum(), whole)
    torch.testing.assert_close(found, torch.autograd.grad((x**3 + x.sin() + x * x + 1).square().sum(), whole)[0])
    with pytest.raises(RuntimeError, match="a gradient is wanted for shift"):
        load("branch")(x, x, random())


def test_allocates_no_unwanted_gradient():
    x, bias = random(4096), random(4096)
    y = load("scale")(x.detach(), 2.0, bias, ones(), 4096)
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile:
        y.backward(ones(4096))
    assert sum(event.name == "aten::zeros_like" for event in profile.events()) == 1
    torch.testing.assert_close(bias.grad, ones(4096))


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"x": lambda: random(4).float()}, TypeError, "x is torch.float32, but must be torch.float64"),
        ({"x": lambda: random(5)}, ValueError, r"x has shape \(5,\), but must have 4 numbers \(its size is n\)"),
        ({"x": lambda: random(8)[::2]}, ValueError, r"x has strides \(2,\); pass x.contiguous\(\)"),
        ({"x": lambda: None}, TypeError, "x is None"),
        ({"gain": lambda: random(2)}, ValueError, "gain must be a single number"),
        ({"n": lambda: 2**32 + 4}, ValueError, "doesn't fit in int32"),
        ({"mask": lambda: random(1)}, RuntimeError, "a gradient is wanted for mask, which has no role"),
        ({"other": lambda: 1}, TypeError, r"scale takes \(x, gain, bias, mask, n\)"),
        pytest.param({"mask": lambda: ones().cpu()}, ValueError, "mask is on cpu, but", marks=on_gpu),
    ],
)
def test_says_what_is_wrong_with_an_argument(change, error, words):
    arguments = {"x": random(4), "gain": 1.0, "bias": None, "mask": ones(), "n": 4}
    with pytest.raises(error, match=words):
        load("scale")(**arguments | {name: make() for name, make in change.items()})


def test_refuses_derivatives_that_it_lacks():
    def function(x):
        return load("scale")(x, 1.0, None, ones(), 4)

    x = random(4)
    (d_x,) = torch.autograd.grad(function(x).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="can't be differentiated again"):
        d_x.sum().backward()
    with pytest.raises(RuntimeError, match="no forward-mode derivative"):
        torch.func.jvp(function, (x.detach(),), (ones(4),))


def test_a_budget_bounds_the_workspace_or_names_the_least():
    def gradient(budget):
        torch.manual_seed(0)
        u = random(2000)
        function = adgen.torch.load(operators.SOURCE, "simulate", budget=budget)
        return torch.autograd.grad(function(u, 0.1 * ones(40), 2000, 40)[0].sum(), u)

    torch.testing.assert_close(gradient(12 * 16000), gradient(0))
    with pytest.raises(RuntimeError, match="the least that would do is"):
        gradient(100)


@on_gpu
@pytest.mark.parametrize("name", ["softmax", "simulate"])
def test_follows_the_current_stream(name):
    (first, *rest), stream = arguments_for(name), torch.cuda.Stream()
    expected = torch.autograd.grad(REFERENCES[name](2 * first, *rest)[0].square().sum(), first)
    load(name)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(10**8)
        found = torch.autograd.grad(load(name)(2 * first, *rest)[0].square().sum(), first)
    stream.synchronize()
    torch.testing.assert_close(found, expected)


@on_gpu
def test_a_graph_captures_both_passes():
    x, softmax, graph = random(2, 70), load("softmax"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        found = torch.autograd.grad(softmax(x, 2, 70)[0].square().sum(), x)
    x.data.mul_(2)
    graph.replay()
    torch.testing.assert_close(found, torch.autograd.grad(x.softmax(1).square().sum(), x))
