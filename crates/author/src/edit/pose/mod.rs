//! The ops that pose the body, or constrain it.

pub(crate) mod aim;
pub(crate) mod balance;
pub(crate) mod contact;
pub(crate) mod course;
pub(crate) mod flight;
mod gait;
pub(crate) mod hand;
pub(crate) mod inbetween;
pub(crate) mod key;
pub(crate) mod locus;
pub(crate) mod offset;
pub(crate) mod pin;
pub(crate) mod reach;
