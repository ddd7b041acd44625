//! Decodes the opcodes of all protocols into the few things that they do.

use retarget_core::error::{Error, Result};

use super::global::{Global, PLAIN_HELP};
use super::heap::{Object, Value, expected};
use crate::containers::cursor::Cursor;

/// How many values an instruction takes from the stack.
#[derive(Clone, Copy)]
pub(super) enum Operands {
    Top(usize),
    SinceMark,
}

pub(super) enum Instruction<'a> {
    Nothing,
    Stop,
    Mark,
    Push(Value),
    New(Object<'a>),
    Discard(Operands),
    Duplicate,
    List(Operands),
    Dict(Operands),
    /// Adds to the list or the dict that is below the operands.
    Extend(Operands),
    /// Keeps the top in the memo, under a number or else under the next one.
    Remember(Option<usize>),
    Recall(usize),
    /// Looks up the global whose module and name are on the stack.
    Global,
    Call,
    /// Gives an object its state.
    Build,
    /// Looks up something that is stored outside the pickle.
    Persistent,
}

pub(super) fn next<'a>(cursor: &mut Cursor<'a>) -> Result<Instruction<'a>> {
    use self::Operands::{SinceMark, Top};
    let number = |number: f64| Instruction::Push(Value::Number(number));
    let bytes = |bytes: &'a [u8]| Instruction::New(Object::Bytes(bytes.into()));
    let text = |bytes: &'a [u8]| Instruction::New(Object::Text(String::from_utf8_lossy(bytes)));
    let opcode = cursor.take(1)?[0];
    Ok(match opcode {
        // The protocol, and the length of a frame.
        0x80 => cursor.take(1).map(|_| Instruction::Nothing)?,
        0x95 => cursor.take(8).map(|_| Instruction::Nothing)?,
        b'.' => Instruction::Stop,
        b'(' => Instruction::Mark,
        b'0' => Instruction::Discard(Top(1)),
        b'1' => Instruction::Discard(SinceMark),
        b'2' => Instruction::Duplicate,

        b'N' => Instruction::Push(Value::None),
        0x88 => number(1.0),
        0x89 => number(0.0),
        b'I' | b'L' | b'F' => number(decimal(cursor.line()?)?),
        b'K' => number(cursor.unsigned(1)? as f64),
        b'M' => number(cursor.unsigned(2)? as f64),
        b'J' => number(signed(cursor.take(4)?)),
        0x8A => number(signed(cursor.counted(1)?)),
        0x8B => number(signed(cursor.counted(4)?)),
        b'G' => number(f64::from_bits(cursor.take(8)?.iter().fold(0, |high, &byte| high << 8 | u64::from(byte)))),

        b'U' | b'C' => bytes(cursor.counted(1)?),
        b'T' | b'B' => bytes(cursor.counted(4)?),
        0x8E | 0x96 => bytes(cursor.counted(8)?),
        0x8C => text(cursor.counted(1)?),
        b'X' => text(cursor.counted(4)?),
        0x8D => text(cursor.counted(8)?),
        b'S' => Instruction::New(Object::Bytes(quoted(cursor.line()?).ok_or_else(|| expected("a string"))?.into())),
        b'V' => Instruction::New(Object::Text(escaped(cursor.line()?).ok_or_else(|| expected("a string"))?.into())),

        b']' | b')' | 0x8F => Instruction::List(Top(0)),
        0x85..=0x87 => Instruction::List(Top(usize::from(opcode - 0x84))),
        b'l' | b't' | 0x91 => Instruction::List(SinceMark),
        b'}' => Instruction::Dict(Top(0)),
        b'd' => Instruction::Dict(SinceMark),
        b'a' => Instruction::Extend(Top(1)),
        b's' => Instruction::Extend(Top(2)),
        b'e' | b'u' | 0x90 => Instruction::Extend(SinceMark),

        b'p' => Instruction::Remember(Some(decimal(cursor.line()?)? as usize)),
        b'q' => Instruction::Remember(Some(cursor.unsigned(1)?)),
        b'r' => Instruction::Remember(Some(cursor.unsigned(4)?)),
        0x94 => Instruction::Remember(None),
        b'g' => Instruction::Recall(decimal(cursor.line()?)? as usize),
        b'h' => Instruction::Recall(cursor.unsigned(1)?),
        b'j' => Instruction::Recall(cursor.unsigned(4)?),

        b'c' => Instruction::Push(Value::Global(global(cursor)?)),
        0x93 => Instruction::Global,
        b'R' | 0x81 => Instruction::Call,
        b'b' => Instruction::Build,
        b'Q' => Instruction::Persistent,

        // An instance of a class of Python 2, which is refused by its name.
        b'i' => return Err(global(cursor).err().unwrap_or_else(|| expected("a class"))),
        b'o' | b'P' | 0x82..=0x84 | 0x92 | 0x97 | 0x98 => {
            let cause = "the pickle holds an instance of a class, or refers to something outside itself";
            return Err(Error::unsupported(cause).with_help(PLAIN_HELP));
        }
        _ => return Err(Error::malformed("this is not a file of arrays, or it is damaged").with_help(PLAIN_HELP)),
    })
}

fn global(cursor: &mut Cursor) -> Result<Global> {
    let module = String::from_utf8_lossy(cursor.line()?);
    Global::named(&module, &String::from_utf8_lossy(cursor.line()?))
}

/// A little-endian integer of any length, in two's complement.
pub(super) fn signed(bytes: &[u8]) -> f64 {
    let Some((&top, rest)) = bytes.split_last() else { return 0.0 };
    rest.iter().rfold(f64::from(top as i8), |high, &byte| high * 256.0 + f64::from(byte))
}

fn decimal(line: &[u8]) -> Result<f64> {
    fast_float2::parse(line.strip_suffix(b"L").unwrap_or(line)).map_err(|_| expected("a number"))
}

/// The bytes of a string as Python 2 prints it.
fn quoted(line: &[u8]) -> Option<Vec<u8>> {
    let [b'\'' | b'"', inner @ .., b'\'' | b'"'] = line else { return None };
    let mut rest = inner;
    let mut bytes = Vec::new();
    while let Some(&byte) = rest.split_off_first() {
        bytes.push(match byte {
            b'\\' => match *rest.split_off_first()? {
                b'x' => hexadecimal(rest.split_off(..2)?)? as u8,
                b'n' => b'\n',
                b'r' => b'\r',
                b't' => b'\t',
                other => other,
            },
            _ => byte,
        });
    }
    Some(bytes)
}

/// Decodes Latin-1 in which other characters are escaped by their numbers.
fn escaped(mut rest: &[u8]) -> Option<String> {
    let mut text = String::new();
    while let Some(&byte) = rest.split_off_first() {
        let code = match (byte, rest.first()) {
            (b'\\', Some(b'u')) => hexadecimal(&rest.split_off(..5)?[1..])?,
            (b'\\', Some(b'U')) => hexadecimal(&rest.split_off(..9)?[1..])?,
            _ => byte.into(),
        };
        text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER));
    }
    Some(text)
}

fn hexadecimal(digits: &[u8]) -> Option<u32> {
    u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}
