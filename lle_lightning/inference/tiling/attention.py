"""Tiles for the papers' networks, whose attention looks at the whole photo."""

import copy
import math
from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from lle_lightning.inference.tiling.tiles import cut_into_tiles
from lle_lightning.networks.base import Network, Plan, Renderer
from lle_lightning.networks.layers.global_attention import GlobalAttention
from lle_lightning.networks.layers.surroundings import Area, Surroundings
from lle_lightning.networks.layers.thumbnail import subsample, to_unit
from lle_lightning.networks.priori import PrioriDCE
from lle_lightning.networks.zlen import FUSION_HALO, ZLEN, NoiseFusion, channel_products, noise_map

SMALL_COPY_PIXELS = 2**17


def _informed[Kind: Network](
    network: Kind, layers: type[nn.Module], knowledge: Callable[[], Any]
) -> Kind:
    """A twin with the same weights, whose `layers` get `knowledge()` as a last argument."""
    twin = copy.deepcopy(network, {id(weight): weight for weight in network.parameters()})
    vars(twin).pop("render", None)  # A compiled one is bound to the original.
    for layer in twin.modules():
        if isinstance(layer, layers):
            layer.register_forward_pre_hook(lambda _, inputs: (*inputs, knowledge()))
    return twin


def _priori(network: PrioriDCE, photo: Tensor, plan: Plan) -> Renderer:
    """A tile's attention samples small maps of the whole photo's values.

    A small copy gives rough maps. Its details are at the wrong scale, so a first pass over the
    tiles corrects them.
    """

    def padded(length: float) -> int:
        return math.ceil(length / network.stride) * network.stride

    height, width = map(padded, photo.shape[2:])
    scale = min(1, math.sqrt(SMALL_COPY_PIXELS / (height * width)))
    around = Surroundings({})
    twin = _informed(network, GlobalAttention, lambda: around)
    twin.render(subsample(photo, padded(height * scale), padded(width * scale)), plan)

    def area(top: int, left: int, rows: int, columns: int) -> Area:
        bottom, right = padded(top + rows), padded(left + columns)
        return (top / height, bottom / height), (left / width, right / width)

    def render(tile: Tensor, top: int, left: int, corrects: Area | None = None) -> Tensor:
        nonlocal around
        around = Surroundings(around.maps, area(top, left, *tile.shape[2:]), corrects)
        return twin.render(tile, plan)

    for tile in cut_into_tiles(network, photo, network.halo or 0) if around.maps else []:
        corner = tile.rows.written.start, tile.columns.written.start
        render(to_unit(tile.cut(photo)), *tile.corner, area(*corner, *tile.place(photo).shape[2:]))
    return render


def _zlen(network: ZLEN, fusion: NoiseFusion, photo: Tensor, plan: Plan) -> Renderer:
    """A first pass over the tiles sums the attention of the whole photo."""
    shares = []
    for tile in cut_into_tiles(network, photo, FUSION_HALO):
        image = to_unit(tile.cut(photo))
        features, semantic = fusion.embed(image, noise_map(image))
        key, query = tile.trim(fusion.key(features)), tile.trim(fusion.query(semantic))
        shares.append(channel_products(key, query))
    products = sum(shares)
    return _informed(network, NoiseFusion, lambda: products).renderer(photo, plan)


def tile_renderer(network: Network, photo: Tensor, plan: Plan) -> Renderer:
    if isinstance(network, PrioriDCE):
        return _priori(network, photo, plan)
    if isinstance(network, ZLEN) and network.fusion is not None:
        return _zlen(network, network.fusion, photo, plan)
    return network.renderer(photo, plan)
