//! Which joints of a take are its body.
//!
//! A file may hold several [`actors`]. Its [`skin`] may cover only a part of the body, and a body that ends at the
//! waist is given [`legs`]. All three ask first what the motion alone shows: a [`reading`].

pub mod actors;
pub mod legs;
mod reading;
pub mod skin;
