"""A GPU that is not there: tensors that are on cuda:0 by their own account, and compute on the CPU.

It refuses what CUDA refuses, follows CUDA's autocast rules, and counts what costs time on a real
card. `install` patches PyTorch for good, through private names, so it needs a process of its own.
"""

from collections import Counter, defaultdict
from contextlib import nullcontext
from graphlib import TopologicalSorter

import torch
import torch._dynamo  # It must not see the patches as it is imported.
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map_only

aten, GPU = torch.ops.aten, torch.device("cuda", 0)

COUNTS = Counter()
"""The "operations" on the GPU, the "synchronisations" with it, and the "uploaded bytes"."""

_COPIES = (aten.copy_.default, aten._to_copy.default)
_INDEXED = (
    *(aten.index.Tensor, aten.index_put.default),
    *(aten.index_put_.default, aten._index_put_impl_.default),
)
# The host needs their value, or the size of their result.
_READS = (aten._local_scalar_dense.default, aten.nonzero.default, aten.masked_select.default)


class GpuTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {"strides": values.stride(), "storage_offset": values.storage_offset()}
        self = cls._make_wrapper_subclass(
            cls, values.shape, dtype=values.dtype, device=GPU, **layout
        )
        self.on_host = values
        return self

    @classmethod
    def __torch_dispatch__(cls, operation, types, arguments=(), options=None):
        return _execute(operation, arguments, options or {})

    def numpy(self, *, force=False):
        if force:
            return self.detach().cpu().numpy(force=True)
        raise TypeError("can't convert cuda:0 device type tensor to numpy.")

    def tolist(self):
        return self.numpy(force=True).tolist()

    def __repr__(self):
        return f"{self.on_host!r} on {GPU}"

    def __format__(self, form):
        return format(self.detach().cpu(), form)

    def __reduce_ex__(self, protocol):
        return self.on_host.detach().clone().__reduce_ex__(protocol)

    def __deepcopy__(self, memo):
        copied = GpuTensor(self.on_host.detach().clone())
        is_weight = isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(copied, self.requires_grad) if is_weight else copied


class _Everywhere(TorchDispatchMode):
    """Catches the calls that make a GPU's tensor from none, such as `zeros` and `to`."""

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        return _execute(operation, arguments, options or {})


def _execute(operation, arguments, options):
    tensors = [one for one in tree_leaves((arguments, options)) if isinstance(one, torch.Tensor)]
    reads_gpu, target = any(one.is_cuda for one in tensors), options.get("device")
    writes_gpu = reads_gpu if target is None else torch.device(target).type == "cuda"
    if not (reads_gpu or writes_gpu):
        return operation(*arguments, **options)
    if operation.has_kernel_for_dispatch_key(torch._C.DispatchKey.CompositeImplicitAutograd):
        with _Everywhere():  # Inference mode hands these over whole.
            return operation.decompose(*arguments, **options)

    _check_and_count(operation, arguments, options, tensors, writes_gpu)
    own, named = tree_map_only(GpuTensor, lambda one: one.on_host, (arguments, options))
    result = operation(*own, **named | ({} if target is None else {"device": "cpu"}))
    if operation is aten.copy_.default:
        return arguments[0]
    if result is None or not writes_gpu:
        return result
    with torch.inference_mode(arguments[0].is_inference()) if operation.is_view else nullcontext():
        wrapped = tree_map_only(torch.Tensor, GpuTensor, result)
    return return_and_correct_aliasing(operation, arguments, options, wrapped)


def _check_and_count(operation, arguments, options, tensors, writes_gpu):
    if options.get("generator") is not None:
        raise RuntimeError(f"Expected a 'cuda' device type for generator in {operation}")
    on_host = [one for one in tensors if not one.is_cuda and (one.ndim or operation in _COPIES)]
    indices = arguments[1] if operation in _INDEXED and arguments[0].is_cuda else ()
    uploaded = [one for one in on_host if operation in _COPIES or any(one is at for at in indices)]
    if len(uploaded) < len(on_host) < len(tensors):
        raise RuntimeError(f"Expected all tensors to be on the same device in {operation}")
    is_masked = any(at is not None and at.dtype == torch.bool for at in indices)
    is_queued = options.get("non_blocking") or arguments[2:3] == (True,) if uploaded else True
    COUNTS["operations"] += 1
    COUNTS["uploaded bytes"] += sum(one.nbytes for one in uploaded)
    COUNTS["synchronisations"] += operation in _READS or is_masked or not (writes_gpu and is_queued)


@torch.no_grad()
def _backward(loss, *_, **__):
    """Walk the graph here, since PyTorch's engine asks the driver for a stream."""
    users, waiting = {loss.grad_fn: set()}, [loss.grad_fn]
    while waiting:
        for source, _ in (node := waiting.pop()).next_functions:
            if source is not None:
                waiting += [source] * (source not in users)
                users.setdefault(source, set()).add(node)
    gradients = defaultdict(dict, {loss.grad_fn: {0: torch.ones_like(loss)}})
    for node in TopologicalSorter(users).static_order():
        if not (given := gradients.pop(node, None)):
            continue
        if (weight := getattr(node, "variable", None)) is not None:
            earlier = torch.zeros_like(weight) if weight.grad is None else weight.grad
            weight.grad = earlier.add_(given[0])
            continue
        results = node(*map(given.get, range(len(node._input_metadata))))
        results = results if isinstance(results, tuple) else (results,)
        for (source, place), result in zip(node.next_functions, results, strict=False):
            if source is not None and result is not None:
                wanted, own = source._input_metadata[place], gradients[source]
                result = result.sum_to_size(wanted.shape).to(wanted.dtype)
                own[place] = own[place] + result if place in own else result


def install():
    answers = {
        "is_available": True,
        "is_bf16_supported": True,
        "is_current_stream_capturing": False,
        "device_count": 1,
        "current_device": 0,
        "get_device_capability": (9, 0),
        "get_device_name": "Emulated GPU",
        "get_arch_list": ["sm_90"],
        "get_rng_state_all": [],
    }
    ignored = ("init", "_lazy_init", "set_device", "synchronize", "empty_cache")
    ignored += ("manual_seed", "manual_seed_all", "set_rng_state_all")
    for name, answer in (answers | dict.fromkeys(ignored)).items():
        setattr(torch.cuda, name, lambda *_, answer=answer, **__: answer)
    torch._C._cuda_clearCublasWorkspaces = lambda: None
    torch.accelerator.is_available = lambda: False  # Pinned memory needs the driver.
    torch._C._ensureCUDADeviceGuardSet()
    torch._C._set_only_lift_cpu_tensors(True)
    torch.__future__.set_overwrite_module_params_on_conversion(True)
    torch.autograd.set_multithreading_enabled(False)
    torch.backends.cudnn.enabled = False
    torch.Tensor.backward = _backward
    _Everywhere().__enter__()
