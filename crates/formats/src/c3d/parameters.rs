//! The parameter section: a chain of records, each a group or a named array in a group.

use std::collections::HashMap;

use super::processor::Processor;

/// The most bytes of the section that are read. The format allows an eighth of this, which some programs exceed.
const MAX_BYTES: usize = 1 << 20;

const TEXT: i8 = -1;
const BYTE: i8 = 1;
const INTEGER: i8 = 2;
const FLOAT: i8 = 4;

struct Parameter<'a> {
    /// The type of the elements. Its magnitude is their size.
    kind: i8,
    dimensions: &'a [u8],
    data: &'a [u8],
}

pub(super) struct Parameters<'a> {
    processor: Processor,
    /// The number of each group, by its name in capitals.
    groups: HashMap<Vec<u8>, u8>,
    by_group_and_name: HashMap<(u8, Vec<u8>), Parameter<'a>>,
}

impl<'a> Parameters<'a> {
    /// Reads records until the chain ends or breaks. Many programs end it carelessly, so a break is no error.
    pub fn read(records: &'a [u8], processor: Processor) -> Self {
        let mut parameters = Self { processor, groups: HashMap::new(), by_group_and_name: HashMap::new() };
        let mut rest = Some(&records[..records.len().min(MAX_BYTES)]);
        while let Some(record) = rest {
            rest = parameters.add(record);
        }
        parameters
    }

    /// Adds the first record, and gives those after it.
    fn add(&mut self, mut bytes: &'a [u8]) -> Option<&'a [u8]> {
        // A negative length locks the record, and a negative number makes it a group.
        let &[length @ 1..=255, group] = bytes.split_off(..2)? else { return None };
        let name = bytes.split_off(..usize::from((length as i8).unsigned_abs()))?.trim_ascii().to_ascii_uppercase();
        let offset = self.processor.word(*bytes.first_chunk()?);
        let (body, rest) = match bytes.split_at_checked(offset.into()) {
            Some((body, rest)) if offset > 0 => (body.get(2..)?, Some(rest)),
            _ => (&bytes[2..], None),
        };
        if (group as i8) < 0 {
            self.groups.entry(name).or_insert((group as i8).unsigned_abs());
        } else if let Some(parameter) = Parameter::read(body) {
            self.by_group_and_name.entry((group, name)).or_insert(parameter);
        }
        rest
    }

    fn get(&self, group: &str, name: &str) -> Option<&Parameter<'a>> {
        self.by_group_and_name.get(&(*self.groups.get(group.as_bytes())?, name.into()))
    }

    /// The numbers of a parameter, or none. Integers are unsigned, as all counts are.
    pub fn numbers(&self, group: &str, name: &str) -> Vec<f64> {
        let Some(&Parameter { kind, data, .. }) = self.get(group, name) else { return Vec::new() };
        match kind {
            BYTE => data.iter().map(|&byte| byte.into()).collect(),
            INTEGER => data.as_chunks().0.iter().map(|&bytes| self.processor.word(bytes).into()).collect(),
            FLOAT => data.as_chunks().0.iter().map(|&bytes| self.processor.float(bytes).into()).collect(),
            _ => Vec::new(),
        }
    }

    pub fn number(&self, group: &str, name: &str) -> Option<f64> {
        self.numbers(group, name).first().copied()
    }

    /// The strings of a list, without their padding. A parameter holds 255, so it goes on in `NAME2`, `NAME3` and so on.
    pub fn texts(&self, group: &str, name: &str) -> impl Iterator<Item = String> {
        let parts = (1..).map_while(move |part: usize| match part {
            1 => self.get(group, name),
            _ => self.get(group, &format!("{name}{part}")),
        });
        let strings = parts.filter(|part| part.kind == TEXT).flat_map(|part| {
            let width = part.dimensions.first().map_or(1, |&width| width.max(1));
            part.data.chunks(width.into())
        });
        strings.map(|padded| {
            let bytes = padded.split(|&byte| byte == 0).next().unwrap_or_default();
            crate::text::decode(bytes).trim().to_owned()
        })
    }
}

impl<'a> Parameter<'a> {
    fn read(mut bytes: &'a [u8]) -> Option<Self> {
        let &[kind, rank] = bytes.split_off(..2)? else { return None };
        let dimensions = bytes.split_off(..rank.into())?;
        let size = usize::from((kind as i8).unsigned_abs());
        let length = dimensions.iter().fold(size, |length, &dimension| length.saturating_mul(dimension.into()));
        Some(Self { kind: kind as i8, dimensions, data: bytes.get(..length)? })
    }
}
