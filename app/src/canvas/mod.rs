//! A pipeline as a picture: HTML cards over SVG links, moved together by one transform.
//!
//! [`PipelineView`] shows one as it runs, and [`Picture`] one that stands still. The designer builds its board from the
//! same parts, and so does a topology.

mod card;
mod counts;
mod diagram;
mod face;
mod geometry;
mod link;
mod minimap;
mod scene;
mod view;
mod viewport;

pub use counts::{busy_outputs, with_boxes};
pub use diagram::{Diagram, Handlers, Highlights, Part};
pub use face::{CardFace, Face, StageIcon, role_name};
pub use geometry::{Camera, Curve, Point, Rect};
pub use scene::{CARD_SIZE, Card, Link, Scene, Wire, feed_label, output_label, place_if_unplaced};
pub use view::{Mark, Picture, PipelineView, Window};
pub use viewport::{CameraTools, Viewport, arrow_of, pointer_of};
