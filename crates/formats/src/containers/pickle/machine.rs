//! The stack machine, and the pickles that joblib and PyTorch put inside or after other pickles.

use std::collections::HashMap;

use retarget_core::error::Result;

use super::construct;
use super::global::Global;
use super::heap::{Heap, Object, Value, expected};
use super::instruction::{self, Instruction, Operands};
use crate::containers::budget::check_depth;
use crate::containers::cursor::Cursor;
use crate::containers::dtype::Kind;

/// What an instruction is taken to cost, in bytes: a place on the stack and then in a list, or one in the memo.
const INSTRUCTION_BYTES: usize = 32;
/// The integer that is the first pickle of a PyTorch file from before version 1.6.
const TORCH_MAGIC: [u8; 10] = [0x6C, 0xFC, 0x9C, 0x46, 0xF9, 0x20, 0x6A, 0xA8, 0x50, 0x19];

/// Reads a pickle, or all the parts of an old PyTorch file. `depth` counts the pickles around it.
pub(super) fn load<'a>(cursor: &mut Cursor<'a>, heap: &mut Heap<'a, '_>, depth: usize) -> Result<Value> {
    let first = run(cursor, heap, depth)?;
    if first != Value::Number(instruction::signed(&TORCH_MAGIC)) {
        return Ok(first);
    }
    let _version = run(cursor, heap, depth)?;
    let _system = run(cursor, heap, depth)?;
    let root = run(cursor, heap, depth)?;
    let keys = run(cursor, heap, depth)?;
    let mut storages = std::mem::take(&mut heap.storages);
    for key in heap.list(keys)?.to_vec() {
        let (dtype, data) = storages.swap_remove(heap.name(key)?).ok_or_else(|| expected("the key of a storage"))?;
        let length = cursor.unsigned(8)?.saturating_mul(dtype.size);
        *heap.object_mut(data)? = Object::Bytes(cursor.take(length)?.into());
    }
    Ok(root)
}

#[derive(Default)]
struct Stack {
    values: Vec<Value>,
    /// The heights at which marks were set.
    marks: Vec<usize>,
}

impl Stack {
    fn top(&self) -> Result<Value> {
        self.values.last().copied().ok_or_else(|| expected("a value"))
    }

    fn pop(&mut self) -> Result<Value> {
        self.values.pop().ok_or_else(|| expected("a value"))
    }

    fn take(&mut self, operands: Operands) -> Result<Vec<Value>> {
        let start = match operands {
            Operands::Top(count) => self.values.len().checked_sub(count),
            Operands::SinceMark => self.marks.pop().filter(|&start| start <= self.values.len()),
        };
        Ok(self.values.drain(start.ok_or_else(|| expected("a value"))?..).collect())
    }
}

/// Follows the instructions of one pickle, and gives its result.
fn run<'a>(cursor: &mut Cursor<'a>, heap: &mut Heap<'a, '_>, depth: usize) -> Result<Value> {
    check_depth(depth)?;
    let mut stack = Stack::default();
    let mut memo = HashMap::new();
    loop {
        heap.budget.spend(INSTRUCTION_BYTES)?;
        let result = match instruction::next(cursor)? {
            Instruction::Stop => return stack.pop(),
            Instruction::Push(value) => value,
            Instruction::New(object) => heap.add(object)?,
            Instruction::Duplicate => stack.top()?,
            Instruction::List(operands) => heap.add(Object::List(stack.take(operands)?))?,
            Instruction::Dict(operands) => heap.add(Object::Dict(stack.take(operands)?))?,
            Instruction::Recall(number) => *memo.get(&number).ok_or_else(|| expected("an earlier value"))?,
            Instruction::Persistent => construct::storage(heap, stack.pop()?)?,
            Instruction::Global => {
                let name = heap.name(stack.pop()?)?;
                Value::Global(Global::named(heap.name(stack.pop()?)?, name)?)
            }
            Instruction::Call => {
                let arguments = stack.pop()?;
                match stack.pop()? {
                    Value::Global(Global::LoadStorage) => inner_storage(heap, arguments, depth)?,
                    Value::Global(global) => construct::call(heap, global, arguments)?,
                    _ => return Err(expected("a function")),
                }
            }
            Instruction::Build => {
                let state = stack.pop()?;
                let target = stack.pop()?;
                if let Some(Object::Unbuilt(Global::Wrapper)) = heap.object(target) {
                    *heap.object_mut(target)? = following_array(cursor, heap, state, depth)?;
                } else {
                    construct::build(heap, target, state)?;
                }
                target
            }
            Instruction::Extend(operands) => {
                let more = stack.take(operands)?;
                match heap.object_mut(stack.top()?)? {
                    Object::List(items) | Object::Dict(items) => items.extend(more),
                    _ => return Err(expected("a list or a dict")),
                }
                continue;
            }
            Instruction::Remember(number) => {
                memo.insert(number.unwrap_or(memo.len()), stack.top()?);
                continue;
            }
            Instruction::Mark => {
                stack.marks.push(stack.values.len());
                continue;
            }
            Instruction::Discard(operands) => {
                stack.take(operands)?;
                continue;
            }
            Instruction::Nothing => continue,
        };
        stack.values.push(result);
    }
}

/// The array that joblib writes straight into the stream, after the state that describes it.
fn following_array<'a>(
    cursor: &mut Cursor<'a>,
    heap: &mut Heap<'a, '_>,
    state: Value,
    depth: usize,
) -> Result<Object<'a>> {
    let (view, is_padded) = construct::wrapped_view(heap, state)?;
    if view.dtype.kind == Kind::Object {
        return run(cursor, heap, depth + 1).map(Object::Alias);
    }
    if is_padded {
        cursor.counted(1)?;
    }
    let bytes = cursor.take(view.count().saturating_mul(view.dtype.size))?;
    let data = heap.add(Object::Bytes(bytes.into()))?;
    construct::array(heap, view, data)
}

/// The storage that some bytes hold as a PyTorch file of their own.
fn inner_storage(heap: &mut Heap, arguments: Value, depth: usize) -> Result<Value> {
    let [file] = heap.first(arguments)?;
    heap.budget.spend(heap.bytes(file)?.len())?;
    let file = heap.bytes(file)?.to_vec();
    let mut inner = Heap::new(heap.budget);
    let root = load(&mut Cursor(&file), &mut inner, depth + 1)?;
    let Some(&Object::Storage(dtype, data)) = inner.object(root) else { return Err(expected("a storage")) };
    let bytes = inner.bytes(data)?.to_vec();
    let data = heap.add(Object::Bytes(bytes.into()))?;
    heap.add(Object::Storage(dtype, data))
}
