//! The only names that a pickle may ask for.

use retarget_core::error::{Error, Result};
use retarget_core::wording::quote;

use crate::containers::dtype::Kind;

pub(super) const PLAIN_HELP: &str =
    "save plain arrays, with numpy.savez, or as a dict that holds only arrays, tensors, lists, numbers and strings";

/// A function or a class of Python, by what it makes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Global {
    List,
    Dict,
    DefaultDict,
    Bytes,
    /// Protocols before 3 spell bytes as text in Latin-1, to be encoded.
    Encode,
    Dtype,
    Scalar,
    /// An array whose contents follow as its state.
    Array,
    FromBuffer,
    /// An array of joblib, whose contents follow its state in the stream.
    Wrapper,
    Tensor,
    Parameter,
    /// The type of a tensor's storage, with the kind and the size of its elements.
    Storage(Kind, u8),
    /// A storage in a plain pickle, given as the bytes of a whole PyTorch file.
    LoadStorage,
}

impl Global {
    pub fn named(module: &str, name: &str) -> Result<Self> {
        Ok(match (module, name) {
            ("builtins" | "__builtin__", "list" | "set") | ("torch", "Size") => Self::List,
            ("builtins" | "__builtin__", "dict") | ("collections", "OrderedDict") => Self::Dict,
            ("builtins" | "__builtin__", "bytes" | "bytearray") => Self::Bytes,
            ("collections", "defaultdict") => Self::DefaultDict,
            ("_codecs", "encode") => Self::Encode,
            ("numpy", "dtype") => Self::Dtype,
            ("numpy", "ndarray") | ("numpy.core.multiarray" | "numpy._core.multiarray", "_reconstruct") => Self::Array,
            ("numpy.core.multiarray" | "numpy._core.multiarray", "scalar") => Self::Scalar,
            ("numpy.core.numeric" | "numpy._core.numeric", "_frombuffer") => Self::FromBuffer,
            ("joblib.numpy_pickle", "NumpyArrayWrapper") => Self::Wrapper,
            ("torch._utils", "_rebuild_tensor" | "_rebuild_tensor_v2") => Self::Tensor,
            ("torch._utils", "_rebuild_parameter") => Self::Parameter,
            ("torch.storage", "_load_from_bytes") => Self::LoadStorage,
            ("torch", "DoubleStorage") => Self::Storage(Kind::Float, 8),
            ("torch", "FloatStorage") => Self::Storage(Kind::Float, 4),
            ("torch", "HalfStorage") => Self::Storage(Kind::Float, 2),
            ("torch", "BFloat16Storage") => Self::Storage(Kind::Brain, 2),
            ("torch", "LongStorage") => Self::Storage(Kind::Signed, 8),
            ("torch", "IntStorage") => Self::Storage(Kind::Signed, 4),
            ("torch", "ShortStorage") => Self::Storage(Kind::Signed, 2),
            ("torch", "CharStorage") => Self::Storage(Kind::Signed, 1),
            ("torch", "ByteStorage" | "BoolStorage") => Self::Storage(Kind::Unsigned, 1),
            _ => {
                let name = quote(&format!("{module}.{name}"));
                let cause = format!("the pickle asks for {name}, which is not plain data, and no code is ever run");
                return Err(Error::unsupported(cause).with_help(PLAIN_HELP));
            }
        })
    }
}
