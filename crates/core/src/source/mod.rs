//! What is found in a take alone: its [`body`], its [`motion`] made ready for any character, and each
//! [`contact`] in it.

pub mod activity;
pub mod body;
pub mod contact;
pub mod motion;
