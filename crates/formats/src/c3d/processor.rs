//! The three ways in which a C3D file may store its numbers.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Processor {
    Intel,
    /// Little-endian integers, and the floats of a VAX.
    Dec,
    /// Big-endian.
    Mips,
}

impl Processor {
    /// The processor that the fourth byte of the parameter section names. Some programs for Intel leave it zero.
    pub fn of(code: u8) -> Option<Self> {
        match code {
            0 | 84 => Some(Self::Intel),
            85 => Some(Self::Dec),
            86 => Some(Self::Mips),
            _ => None,
        }
    }

    pub fn word(self, bytes: [u8; 2]) -> u16 {
        if self == Self::Mips { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }
    }

    pub fn float(self, bytes: [u8; 4]) -> f32 {
        match self {
            Self::Intel => f32::from_le_bytes(bytes),
            Self::Mips => f32::from_be_bytes(bytes),
            // The high word comes first, and the same bits mean a quarter as much.
            Self::Dec => f32::from_le_bytes([bytes[2], bytes[3], bytes[0], bytes[1]]) / 4.0,
        }
    }
}
