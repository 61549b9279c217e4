//! What hub and engine both need to tell how they are doing.

mod meter;
mod scrape;

pub use meter::Meter;
pub use scrape::{Labels, Scrape};
