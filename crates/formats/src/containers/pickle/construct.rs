//! Makes what each known global would make in Python. Arguments may be shared, so whatever is copied is paid for.

use retarget_core::error::Result;

use super::global::Global;
use super::heap::{Heap, Object, Value, expected};
use crate::containers::cursor::cut_short;
use crate::containers::dtype::{Dtype, Kind};
use crate::containers::view::View;

/// The state of joblib's array has six fields, so no more than this many are searched.
const WRAPPER_FIELDS: usize = 16;

pub(super) fn call(heap: &mut Heap, global: Global, arguments: Value) -> Result<Value> {
    let [first, second, third, fourth, fifth] = heap.first(arguments)?;
    let object = match global {
        Global::List => Object::List(copy(heap, first)?),
        Global::Dict => {
            let pairs = copy(heap, first)?.into_iter().map(|pair| heap.first(pair));
            Object::Dict(pairs.collect::<Result<Vec<[Value; 2]>>>()?.into_flattened())
        }
        Global::DefaultDict => Object::Dict(Vec::new()),
        Global::Bytes if first == Value::None => Object::Bytes(Vec::new().into()),
        Global::Bytes if second == Value::None => return Ok(first),
        Global::Bytes | Global::Encode => Object::Bytes(latin1(heap, first, second)?.into()),
        Global::Dtype => Object::Dtype(Dtype::parse(heap.name(first)?)?),
        Global::Scalar => return scalar(heap, heap.dtype(first)?, second),
        Global::Array | Global::Wrapper => Object::Unbuilt(global),
        Global::FromBuffer => {
            let view = View::dense(heap.dtype(second)?, heap.sizes(third)?, heap.name(fourth)? == "F")?;
            let view = if fifth == Value::None { view } else { transposed(view, &heap.sizes(fifth)?)? };
            array(heap, view, first)?
        }
        Global::Tensor => {
            let Some(&Object::Storage(dtype, data)) = heap.object(first) else { return Err(expected("a storage")) };
            let dense = View::dense(dtype, heap.sizes(third)?, false)?;
            array(heap, View { offset: second.size()?, strides: heap.sizes(fourth)?, ..dense }, data)?
        }
        Global::Parameter => return Ok(first),
        Global::Storage(..) | Global::LoadStorage => return Err(expected("a function")),
    };
    heap.add(object)
}

/// Gives an object its state.
pub(super) fn build(heap: &mut Heap, target: Value, state: Value) -> Result<()> {
    let built = match heap.object(target) {
        Some(&Object::Dtype(dtype)) => {
            let [_version, order] = heap.first(state)?;
            Object::Dtype(Dtype { is_big_endian: heap.name(order)? == ">", ..dtype })
        }
        Some(Object::Unbuilt(_)) => {
            let [_version, shape, dtype, is_by_column, data] = heap.first(state)?;
            let view = View::dense(heap.dtype(dtype)?, heap.sizes(shape)?, is_by_column == Value::Number(1.0))?;
            if view.dtype.kind == Kind::Object {
                let items = copy(heap, data)?;
                if items.len() != view.count() {
                    return Err(expected("an object for each element"));
                }
                Object::Alias(nest(heap, &view.shape, &items)?)
            } else {
                array(heap, view, data)?
            }
        }
        // PyTorch hangs attributes on a dict of parameters.
        Some(Object::Dict(_)) => return Ok(()),
        _ => return Err(expected("an array")),
    };
    *heap.object_mut(target)? = built;
    Ok(())
}

pub(super) fn array<'a>(heap: &mut Heap, view: View, data: Value) -> Result<Object<'a>> {
    if view.dtype.kind == Kind::Object || view.strides.len() != view.shape.len() {
        return Err(expected("an array of numbers or strings"));
    }
    heap.budget.spend(2 * size_of_val(&view.shape[..]))?;
    Ok(Object::Array(Box::new(view), data))
}

/// The storage that PyTorch refers to. Its bytes are filled in once the pickle has ended.
pub(super) fn storage(heap: &mut Heap, reference: Value) -> Result<Value> {
    let [_, Value::Global(Global::Storage(kind, size)), key, _device, _count, Value::None] = heap.first(reference)?
    else {
        return Err(expected("a whole storage"));
    };
    let dtype = Dtype { kind, size: size.into(), is_big_endian: heap.is_big_endian };
    let key = heap.name(key)?.to_owned();
    heap.budget.spend(key.len())?;
    let unfilled = heap.add(Object::Bytes(Vec::new().into()))?;
    let (_, data) = *heap.storages.entry(key).or_insert((dtype, unfilled));
    heap.add(Object::Storage(dtype, data))
}

/// The view that the state of joblib's array describes, and whether padding comes before its bytes.
pub(super) fn wrapped_view(heap: &Heap, state: Value) -> Result<(View, bool)> {
    let Some(Object::Dict(fields)) = heap.object(state) else { return Err(expected("a dict")) };
    let field = |name: &str| {
        let mut pairs = fields.as_chunks().0.iter().take(WRAPPER_FIELDS);
        pairs
            .find(|[key, _]| heap.bytes(*key).is_ok_and(|key| key == name.as_bytes()))
            .map_or(Value::None, |pair| pair[1])
    };
    let view =
        View::dense(heap.dtype(field("dtype"))?, heap.sizes(field("shape"))?, heap.name(field("order"))? == "F")?;
    Ok((view, field("numpy_array_alignment_bytes") != Value::None))
}

/// The items of a list, or none if the argument was left out.
fn copy(heap: &mut Heap, list: Value) -> Result<Vec<Value>> {
    if list == Value::None {
        return Ok(Vec::new());
    }
    // An item may become a key and a value.
    heap.budget.spend(2 * size_of_val(heap.list(list)?))?;
    Ok(heap.list(list)?.to_vec())
}

fn latin1(heap: &mut Heap, text: Value, encoding: Value) -> Result<Vec<u8>> {
    heap.budget.spend(heap.bytes(text)?.len())?;
    let bytes = match (heap.object(text), heap.name(encoding)?) {
        (Some(Object::Text(text)), "latin1" | "latin-1") => text.chars().map(|letter| letter.try_into().ok()).collect(),
        _ => None,
    };
    bytes.ok_or_else(|| expected("text in Latin-1"))
}

/// A scalar of NumPy becomes a plain value, so that it can be a key.
fn scalar(heap: &mut Heap, dtype: Dtype, data: Value) -> Result<Value> {
    if dtype.kind == Kind::Object {
        return Ok(data);
    }
    heap.budget.spend(dtype.size.saturating_mul(2))?;
    let element = heap.bytes(data)?.get(..dtype.size).ok_or_else(cut_short)?;
    if dtype.is_text() {
        heap.add(Object::Text(dtype.text(element).into()))
    } else {
        Ok(Value::Number(dtype.number(element)))
    }
}

fn transposed(view: View, axes: &[usize]) -> Result<View> {
    if axes.len() != view.shape.len() || !(0..axes.len()).all(|axis| axes.contains(&axis)) {
        return Err(expected("an order of the axes"));
    }
    let reordered = |sizes: &[usize]| axes.iter().map(|&axis| sizes[axis]).collect();
    Ok(View { shape: reordered(&view.shape), strides: reordered(&view.strides), ..view })
}

/// The items of an array of objects as nested lists. They are listed by row, whatever the array's order was.
fn nest(heap: &mut Heap, shape: &[usize], items: &[Value]) -> Result<Value> {
    let rows = match (shape, items) {
        ([], [item]) => return Ok(*item),
        ([length, rest @ ..], [_, ..]) => items.chunks(items.len() / length).map(|row| nest(heap, rest, row)).collect(),
        _ => Ok(Vec::new()),
    };
    heap.add(Object::List(rows?))
}
