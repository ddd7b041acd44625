//! The checksum by which an output shows that this program wrote it, and that nobody has changed it since.
//!
//! It is in the file itself, so it holds wherever the file is copied. A writer leaves a blank seal in its bytes, and
//! [`fill`] puts the CRC-32 of those bytes there. BVH has no comments, so its seal is spelt in spaces and tabs, as the
//! indentation of the hierarchy's last brace.

use std::borrow::Cow;

use memchr::memmem;

/// The blank seal of a JSON string or a comment.
pub const BLANK: &str = "retarget-crc32-00000000";
/// The blank seal of a BVH file, with the text that follows it.
pub(crate) const BLANK_BVH: &str = "                                }\nMOTION\n";

const PREFIX: &str = "retarget-crc32-";
const BITS: usize = u32::BITS as usize;

#[derive(Clone, Copy)]
enum Spelling {
    Hexadecimal,
    Indentation,
}

impl Spelling {
    fn of(file: &[u8]) -> Self {
        if file.starts_with(b"HIERARCHY") { Self::Indentation } else { Self::Hexadecimal }
    }

    /// The text of the seal for a checksum. Zero gives the blank seal.
    fn spell(self, checksum: u32) -> String {
        match self {
            Self::Hexadecimal => format!("{PREFIX}{checksum:08x}"),
            Self::Indentation => format!("{checksum:032b}").replace('0', " ").replace('1', "\t") + &BLANK_BVH[BITS..],
        }
    }

    /// Reads the checksum in a file's seal. Of several hexadecimal seals the last counts, since a character may bring
    /// earlier ones with its own animations.
    fn read(self, file: &[u8]) -> Option<u32> {
        match self {
            Self::Hexadecimal => {
                let digits = file[memmem::rfind(file, PREFIX.as_bytes())?..].get(PREFIX.len()..BLANK.len())?;
                u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
            }
            Self::Indentation => {
                let end = memmem::find(file, &BLANK_BVH.as_bytes()[BITS..])?;
                let add_bit = |bits: u32, &blank: &u8| Some(bits << 1 | memchr::memchr(blank, b" \t")? as u32);
                file[end.checked_sub(BITS)?..end].iter().try_fold(0, add_bit)
            }
        }
    }
}

/// Seals a file that lies in several parts. A blank seal must lie within one part.
pub(crate) fn fill_parts(parts: &mut [Cow<[u8]>]) {
    let spelling = Spelling::of(parts.first().map_or(&[], |first| first));
    let mut checksum = crc32fast::Hasher::new();
    parts.iter().for_each(|part| checksum.update(part));
    let blank = spelling.spell(0);
    let seal = spelling.spell(checksum.finalize());
    parts.iter_mut().for_each(|part| replace(part, &blank, &seal));
}

/// Seals a file.
pub fn fill(file: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut parts = [Cow::Owned(file.into())];
    fill_parts(&mut parts);
    let [file] = parts;
    file.into_owned()
}

fn replace(bytes: &mut Cow<[u8]>, old: &str, new: &str) {
    let starts: Vec<usize> = memmem::find_iter(bytes, old).collect();
    for start in starts {
        bytes.to_mut()[start..][..new.len()].copy_from_slice(new.as_bytes());
    }
}

/// Whether a file is as it was when it was sealed; none if it has no seal.
pub(crate) fn is_intact(file: &mut Cow<[u8]>) -> Option<bool> {
    let spelling = Spelling::of(file);
    let checksum = spelling.read(file).filter(|&checksum| checksum != 0)?;
    replace(file, &spelling.spell(checksum), &spelling.spell(0));
    Some(crc32fast::hash(file) == checksum)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::authorship::{Author, author};

    #[test]
    fn a_change_to_any_byte_breaks_the_seal() {
        let json = format!(r#"[{{"seal":"{PREFIX}12345678"}},{{"seal":"{BLANK}"}},{{"seal":"{BLANK}"}}]"#);
        for blank in [json, format!("HIERARCHY\nROOT a\n{{\n{BLANK_BVH}Frames: 0\n")] {
            let sealed = fill(blank.clone());
            assert_eq!(author(blank.into()), Author::Unknown);
            assert_eq!(author(sealed.clone()), Author::ThisProgram);
            for at in 0..sealed.len() {
                let mut changed = sealed.clone();
                changed[at] ^= 1;
                assert_ne!(author(changed), Author::ThisProgram, "byte {at}");
                assert_ne!(author(sealed[..at].to_vec()), Author::ThisProgram, "{at} bytes");
            }
        }
    }
}
