//! From a source motion to poses of a target body.
//!
//! [`transfer`] copies the poses, and [`finished`] keeps what else an animator made. [`constrain`] says what must hold
//! in the poses, and `solve` makes it so.

pub mod constrain;
pub mod finished;
pub mod solve;
pub mod transfer;
