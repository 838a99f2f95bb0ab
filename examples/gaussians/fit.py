"""Fits 2-D Gaussians to an image, through the gradient that adgen derives for splat.cu.

python fit.py [IMAGE]
torchrun --standalone --nproc-per-node 2 fit.py [IMAGE]
"""

import argparse
import math
import os
from collections.abc import Sequence
from pathlib import Path

import adgen.torch
import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import distributed, nn
from tqdm import trange

TILE = 16  # as in splat.cu
PATCHES_ACROSS = 4

splat = adgen.torch.load(
    Path(__file__).with_name("splat.cu"),
    "splat",
    grid=lambda width, height: (math.ceil(width / TILE), math.ceil(height / TILE)),
    block=(TILE, TILE),
    shapes={"image": lambda width, height: (height, width, 3)},
)


class Gaussians(nn.Module):
    """Renders square patches of an image that is `size` pixels wide. Lengths are learnt in units of its width."""

    def __init__(self, count: int, size: int) -> None:
        super().__init__()
        self.size, self.patch = size, size // PATCHES_ACROSS
        self.means = nn.Parameter(torch.rand(count, 2))
        self.log_radii = nn.Parameter(torch.full((count, 2), -0.5 * math.log(count)))
        self.angles = nn.Parameter(math.pi * torch.rand(count))
        self.opacities = nn.Parameter(torch.zeros(count))
        self.colors = nn.Parameter(torch.zeros(count, 3))

    def forward(self, corners: torch.Tensor) -> torch.Tensor:
        radii = self.size * self.log_radii.exp()
        along, across = radii.pow(-2).unbind(1)
        cos, sin = self.angles.cos(), self.angles.sin()
        xx, xy, yy = along * cos**2 + across * sin**2, (along - across) * cos * sin, along * sin**2 + across * cos**2
        looks = torch.stack([xx, xy, yy], 1), self.opacities.sigmoid(), self.colors.sigmoid()
        patches = []
        for corner in corners:
            means = self.size * self.means - corner
            starts, entries = self.sort_into_tiles(means, 3.4 * radii.amax(1))  # where alpha falls below 1 / 255
            patches.append(splat(means, *looks, starts, entries, self.patch, self.patch, len(means), len(entries)))
        return torch.stack(patches)

    @torch.no_grad()
    def sort_into_tiles(self, means: torch.Tensor, reach: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        centres = torch.arange(0, self.patch, TILE, device=means.device) + TILE / 2
        near_x, near_y = ((centres[:, None] - axis).abs() < reach + TILE / 2 for axis in means.unbind(1))
        touches = (near_y[:, None] & near_x).flatten(0, 1)
        counts = touches.sum(1)
        return (counts.cumsum(0) - counts).int(), touches.nonzero()[:, 1].int().contiguous()


def paint_a_sunset() -> Image.Image:
    sky = np.linspace((40, 30, 110), (255, 170, 70), 512).astype(np.uint8)
    image = Image.fromarray(sky[:, None].repeat(512, 1))
    pen = ImageDraw.Draw(image)
    pen.ellipse((290, 210, 430, 350), fill=(255, 235, 150))
    pen.polygon([(0, 380), (130, 230), (250, 370), (330, 310), (512, 420), (512, 512), (0, 512)], fill=(90, 50, 100))
    pen.polygon([(0, 470), (90, 400), (220, 460), (400, 380), (512, 450), (512, 512), (0, 512)], fill=(30, 25, 60))
    pen.text((256, 110), "adgen", fill="white", font=ImageFont.load_default(130), anchor="mm")
    return image


def join_processes() -> torch.device:
    """Under torchrun, each takes a GPU of its own if there are enough."""
    gpus, processes = torch.cuda.device_count(), int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)) % gpus) if gpus else torch.device("cpu")
    if "RANK" in os.environ:
        distributed.init_process_group("nccl" if gpus >= processes else "gloo")
    return device


def fit(target: torch.Tensor, count: int, steps: int, batch: int) -> tuple[Gaussians, torch.Tensor]:
    torch.manual_seed(0)  # so that all processes draw the same batches
    gaussians = Gaussians(count, len(target)).to(target.device)
    is_shared = distributed.is_initialized()
    rank, processes = (distributed.get_rank(), distributed.get_world_size()) if is_shared else (0, 1)
    model = nn.parallel.DistributedDataParallel(gaussians) if is_shared else gaussians

    side = gaussians.patch
    corners = torch.cartesian_prod(*2 * [side * torch.arange(PATCHES_ACROSS)]).to(target.device)
    patches = torch.stack([target[y : y + side, x : x + side] for x, y in corners.tolist()])
    looks = [own for own in gaussians.parameters() if own is not gaussians.means]
    optimizer = torch.optim.Adam([{"params": [gaussians.means], "lr": 2e-3}, {"params": looks}], lr=4e-2)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    progress = trange(steps, disable=rank != 0)
    for _ in progress:
        own = torch.randperm(len(corners))[:batch][rank::processes]
        loss = nn.functional.mse_loss(model(corners[own]), patches[own])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        progress.set_postfix(psnr=f"{-10 * loss.log10().item():.1f} dB", refresh=False)

    with torch.no_grad():
        columns = gaussians(corners).unflatten(0, (PATCHES_ACROSS, PATCHES_ACROSS))
    return gaussians, columns.permute(1, 2, 0, 3, 4).reshape(target.shape)


def main(words: Sequence[str] | None = None) -> float:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("image", nargs="?", help="by default, a painted sunset")
    parser.add_argument("--size", type=int, default=256, help="the width and height to fit at; a multiple of 4")
    parser.add_argument("--gaussians", type=int, default=1500)
    parser.add_argument("--steps", type=int, default=1500)
    parser.add_argument("--batch", type=int, default=8, help="patches a step, of 16; the processes share them evenly")
    parser.add_argument("--picture", default="fitted.png", help="gets the image and its fit, side by side")
    parser.add_argument("--checkpoint", help="gets the parameters, with their last gradients")
    options = parser.parse_args(words)

    device = join_processes()
    image = Image.open(options.image).convert("RGB") if options.image else paint_a_sunset()
    target = torch.tensor(np.array(image.resize((options.size, options.size))), device=device) / 255
    gaussians, fitted = fit(target, options.gaussians, options.steps, options.batch)
    psnr: float = -10 * nn.functional.mse_loss(fitted, target).log10().item()
    if os.environ.get("RANK", "0") == "0":
        Image.fromarray((255 * torch.cat([target, fitted], 1)).round().byte().cpu().numpy()).save(options.picture)
        print(f"{psnr:.1f} dB; see {options.picture}")
        if options.checkpoint:
            torch.save({name: (own.data, own.grad) for name, own in gaussians.named_parameters()}, options.checkpoint)
    if distributed.is_initialized():
        distributed.destroy_process_group()
    return psnr


if __name__ == "__main__":
    main()
