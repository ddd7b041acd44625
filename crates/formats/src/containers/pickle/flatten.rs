//! Turns a pickle's objects into named arrays.
//!
//! Each object is measured once, however often it is shared. So the size of the whole result is known, and may be
//! refused, before any of it is made.

use retarget_core::error::Result;

use super::heap::{Heap, Object, Value, expected};
use crate::containers::budget::check_depth;
use crate::containers::dtype::narrow_text;
use crate::containers::{Array, Arrays, Values};

/// What each use of an object is taken to cost, in bytes. It also bounds the time for those that hold nothing.
const VISIT_BYTES: usize = 32;
/// What a number is taken to cost as a part of a key, in bytes.
const NUMBER_KEY_BYTES: usize = 24;

/// Adds the arrays that `root` holds below `key`.
pub(super) fn flatten(heap: &mut Heap, root: Value, key: &str, arrays: &mut Arrays) -> Result<()> {
    let mut forms = Forms(vec![None; heap.objects.len()]);
    forms.measure(heap, root, 0)?;
    let whole = forms.of(root);
    heap.budget.spend(whole.bytes.saturating_add(whole.arrays.saturating_mul(key.len())))?;
    heap.budget.count(whole.arrays)?;
    forms.emit(heap, root, key, arrays)
}

/// What a value expands to.
#[derive(Clone)]
struct Form {
    /// The shape, and whether the elements are text, if the value makes one array.
    regular: Option<(Vec<usize>, bool)>,
    arrays: usize,
    bytes: usize,
    /// The levels of nesting in it.
    height: usize,
}

static NOTHING: Form = Form { regular: None, arrays: 0, bytes: size_of::<f32>(), height: 0 };
static NUMBER: Form = Form::leaf(Vec::new(), false, size_of::<f32>());

impl Form {
    const fn leaf(shape: Vec<usize>, is_text: bool, bytes: usize) -> Self {
        Self { regular: Some((shape, is_text)), arrays: 1, bytes, height: 0 }
    }
}

/// The form of each object of a heap that has been measured.
struct Forms(Vec<Option<Form>>);

impl Forms {
    fn of(&self, value: Value) -> &Form {
        match value {
            Value::Number(_) => &NUMBER,
            Value::Object(index) => self.0[index].as_ref().unwrap_or(&NOTHING),
            Value::None | Value::Global(_) => &NOTHING,
        }
    }

    /// Measures a value and all that it holds. A cycle ends at the limit on depth.
    fn measure(&mut self, heap: &Heap, value: Value, depth: usize) -> Result<()> {
        let Value::Object(index) = value else { return Ok(()) };
        if self.0[index].is_some() {
            return Ok(());
        }
        check_depth(depth)?;
        let mut form = match &heap.objects[index] {
            Object::Text(_) | Object::Bytes(_) => Form::leaf(Vec::new(), true, text_bytes(heap, value)),
            Object::Array(view, data) => {
                view.check(heap.bytes(*data)?)?;
                Form::leaf(view.shape.clone(), view.dtype.is_text(), view.cost())
            }
            Object::Alias(inner) => {
                self.measure(heap, *inner, depth + 1)?;
                Form { height: self.of(*inner).height + 1, ..self.of(*inner).clone() }
            }
            Object::List(items) => {
                items.iter().try_for_each(|&item| self.measure(heap, item, depth + 1))?;
                self.stacked(items).unwrap_or_else(|| self.apart(items.iter().map(|&item| (NUMBER_KEY_BYTES, item))))
            }
            Object::Dict(items) => {
                let (pairs, []) = items.as_chunks() else { return Err(expected("a value for each key")) };
                pairs.iter().try_for_each(|&[_, item]| self.measure(heap, item, depth + 1))?;
                self.apart(pairs.iter().map(|&[key, item]| (text_bytes(heap, key).max(NUMBER_KEY_BYTES), item)))
            }
            Object::Dtype(_) | Object::Storage(..) => NOTHING.clone(),
            Object::Unbuilt(_) => return Err(expected("the contents of an array")),
        };
        check_depth(form.height.max(form.regular.as_ref().map_or(0, |(shape, _)| shape.len())))?;
        form.bytes = form.bytes.saturating_add(VISIT_BYTES);
        self.0[index] = Some(form);
        Ok(())
    }

    /// The form of a list whose items are arrays of one shape and kind.
    fn stacked(&self, items: &[Value]) -> Option<Form> {
        let forms = || items.iter().map(|&item| self.of(item));
        let first = forms().next().unwrap_or(&NUMBER);
        let (shape, is_text) = first.regular.as_ref().filter(|_| forms().all(|form| form.regular == first.regular))?;
        Some(Form {
            regular: Some(([&[items.len()], &shape[..]].concat(), *is_text)),
            arrays: 1,
            bytes: forms().map(|form| form.bytes).fold(0, usize::saturating_add),
            height: 1 + forms().map(|form| form.height).max().unwrap_or(0),
        })
    }

    /// The form of items that stay apart. Each comes with the length that it adds to the keys of its arrays.
    fn apart(&self, items: impl Iterator<Item = (usize, Value)>) -> Form {
        items.fold(NOTHING.clone(), |sum, (key_bytes, item)| {
            let form = self.of(item);
            Form {
                regular: None,
                arrays: sum.arrays.saturating_add(form.arrays),
                bytes: sum.bytes.saturating_add(form.bytes).saturating_add(form.arrays.saturating_mul(key_bytes)),
                height: sum.height.max(form.height + 1),
            }
        })
    }

    fn emit(&self, heap: &Heap, value: Value, key: &str, arrays: &mut Arrays) -> Result<()> {
        if let Some((shape, is_text)) = &self.of(value).regular {
            let count = shape.iter().fold(1, |count: usize, &length| count.saturating_mul(length));
            let mut values = Values::with_capacity(*is_text, count);
            fill(heap, value, &mut values)?;
            arrays.insert(key.to_owned(), Array { shape: shape.clone(), values });
            return Ok(());
        }
        let mut below = |index: usize, name: Value, item: Value| {
            if self.of(item).arrays == 0 {
                return Ok(());
            }
            let name = key_text(heap, name).unwrap_or_else(|| index.to_string());
            self.emit(heap, item, &if key.is_empty() { name } else { format!("{key}/{name}") }, arrays)
        };
        match heap.object(value) {
            Some(Object::List(items)) => {
                (0..).zip(items).try_for_each(|(index, &item)| below(index, Value::None, item))
            }
            Some(Object::Dict(items)) => {
                (0..).zip(items.as_chunks().0).try_for_each(|(index, &[name, item])| below(index, name, item))
            }
            Some(Object::Alias(inner)) => self.emit(heap, *inner, key, arrays),
            _ => Ok(()),
        }
    }
}

/// Appends the elements of a value that makes one array.
fn fill(heap: &Heap, value: Value, values: &mut Values) -> Result<()> {
    match (value, heap.object(value), values) {
        (_, Some(Object::List(items)), values) => items.iter().try_for_each(|&item| fill(heap, item, values))?,
        (_, Some(Object::Alias(inner)), values) => fill(heap, *inner, values)?,
        (_, Some(Object::Array(view, data)), values) => view.gather(heap.bytes(*data)?, values)?,
        (Value::Number(number), _, Values::Numbers(numbers)) => numbers.push(number as f32),
        (_, _, Values::Texts(texts)) => texts.push(narrow_text(heap.bytes(value)?)),
        (_, _, Values::Numbers(_)) => return Err(expected("a number")),
    }
    Ok(())
}

/// The most bytes that a string takes as text, since Latin-1 may double in UTF-8. Anything else takes none.
fn text_bytes(heap: &Heap, value: Value) -> usize {
    match heap.object(value) {
        Some(Object::Text(text)) => text.len() + 1,
        Some(Object::Bytes(bytes)) => 2 * bytes.len() + 1,
        _ => 0,
    }
}

/// A key that is a string or a number, as text. Any other is replaced by its place in the dict.
fn key_text(heap: &Heap, key: Value) -> Option<String> {
    match (key, heap.object(key)) {
        (Value::Number(number), _) => Some(format!("{number:?}").trim_end_matches(".0").to_owned()),
        (_, Some(Object::Text(_) | Object::Bytes(_))) => heap.bytes(key).ok().map(narrow_text),
        _ => None,
    }
}
