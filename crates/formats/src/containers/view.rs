//! Where the elements of an array lie in some bytes, and how they are gathered in row-major order.

use retarget_core::error::Result;

use super::Values;
use super::budget::{MAX_BYTES, check_depth, too_large};
use super::cursor::cut_short;
use super::dtype::Dtype;

/// An array without its bytes. The offset and the strides count elements, and there is a stride for each dimension.
pub(super) struct View {
    pub dtype: Dtype,
    pub shape: Vec<usize>,
    pub strides: Vec<usize>,
    pub offset: usize,
}

impl View {
    /// The view of elements that follow each other, by row or by column.
    pub fn dense(dtype: Dtype, shape: Vec<usize>, is_by_column: bool) -> Result<Self> {
        check_depth(shape.len())?;
        // An empty array is held to this too, so that no caller loops over an absurd dimension.
        if shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length.max(1))) > MAX_BYTES {
            return Err(too_large());
        }
        let stride = |axis| if is_by_column { &shape[..axis] } else { &shape[axis + 1..] }.iter().product();
        Ok(Self { dtype, strides: (0..shape.len()).map(stride).collect(), shape, offset: 0 })
    }

    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// The most memory that the gathered elements take. Latin-1 may double in UTF-8.
    pub fn cost(&self) -> usize {
        let text = self.dtype.size.saturating_mul(2).saturating_add(size_of::<String>());
        self.count().saturating_mul(if self.dtype.is_text() { text } else { size_of::<f32>() })
    }

    /// Fails unless all the elements lie within `bytes`.
    pub fn check(&self, bytes: &[u8]) -> Result<()> {
        if self.count() == 0 {
            return Ok(());
        }
        let spans = self.shape.iter().zip(&self.strides).map(|(length, &stride)| (length - 1).saturating_mul(stride));
        let end = spans.fold(self.offset, usize::saturating_add).saturating_add(1);
        if end.saturating_mul(self.dtype.size) > bytes.len() { Err(cut_short()) } else { Ok(()) }
    }

    /// Appends the elements to `values`, which are of their kind.
    pub fn gather(&self, bytes: &[u8], values: &mut Values) -> Result<()> {
        self.check(bytes)?;
        let size = self.dtype.size;
        let element = |place: usize| &bytes[place * size..][..size];
        match values {
            Values::Numbers(numbers) => self.visit(|place| numbers.push(self.dtype.number(element(place)) as f32)),
            Values::Texts(texts) => self.visit(|place| texts.push(self.dtype.text(element(place)))),
        }
        Ok(())
    }

    /// Calls `each` with the place of every element, in row-major order.
    fn visit(&self, mut each: impl FnMut(usize)) {
        fn walk(axes: &[(usize, usize)], start: usize, each: &mut impl FnMut(usize)) {
            match axes {
                [] => each(start),
                [(length, stride)] => (0..*length).for_each(|index| each(start + index * stride)),
                [(length, stride), rest @ ..] => {
                    (0..*length).for_each(|index| walk(rest, start + index * stride, each))
                }
            }
        }
        if self.count() > 0 {
            let axes = self.shape.iter().copied().zip(self.strides.iter().copied());
            walk(&axes.filter(|&(length, _)| length > 1).collect::<Vec<_>>(), self.offset, &mut each);
        }
    }
}

impl Values {
    pub(super) fn with_capacity(is_text: bool, count: usize) -> Self {
        if is_text { Self::Texts(Vec::with_capacity(count)) } else { Self::Numbers(Vec::with_capacity(count)) }
    }
}
