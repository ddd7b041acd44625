//! From a source motion to poses of a target body.
//!
//! [`transfer`] copies the poses. [`constrain`] says what must hold in them, and `solve` makes it so.

pub mod constrain;
pub mod solve;
pub mod transfer;
