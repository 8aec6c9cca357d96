//! Turns the engine's events into documents, and stores them.

mod counting;
mod diagnosis;
pub mod documents;
pub mod figures;
pub mod gates;
pub mod history;
pub(crate) mod inert;
pub mod merge;
pub mod movement;
mod needed_work;
pub mod pace;
mod reading;
pub mod sample;
pub mod selection;
pub mod state;
