//! The library as a caller sees it. The tests are one program, since each further one would be linked by itself.

mod contacts;
mod ik;
mod memory;
mod motion;
mod quality;
mod skeletons;
// The performer of the samples looks for this module at the root.
#[path = "../../examples/make_samples/space.rs"]
mod space;
