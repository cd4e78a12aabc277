"""MSCRED Workbench's kernels as PyTorch operators and modules."""

from mscred._native import BACKENDS, available_backends
from mscred.files import Framing, load_model, save_weights
from mscred.functional import attention_conv_lstm, conv2d, conv_transpose2d, signatures
from mscred.modules import AttentionConvLstm, Conv2d, ConvTranspose2d, Mscred

__all__ = [
    "BACKENDS",
    "AttentionConvLstm",
    "Conv2d",
    "ConvTranspose2d",
    "Framing",
    "Mscred",
    "attention_conv_lstm",
    "available_backends",
    "conv2d",
    "conv_transpose2d",
    "load_model",
    "save_weights",
    "signatures",
]
