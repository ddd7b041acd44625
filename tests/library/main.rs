//! The library as a caller sees it. The tests are one program, since each further one would be linked by itself.

mod ik;
mod memory;
mod motion;
mod quality;
mod skeletons;
