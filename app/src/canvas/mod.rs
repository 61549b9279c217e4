//! A pipeline as a picture: HTML cards over SVG links, moved together by one transform.
//!
//! [`PipelineView`] shows one as it runs. The designer builds its board from the same parts.

mod card;
mod diagram;
mod geometry;
mod scene;
mod view;
mod viewport;

pub use card::{CardFace, StageIcon};
pub use diagram::{Diagram, Editing, Part};
pub use geometry::{Camera, Curve, Point, Rect};
pub use scene::{CARD_SIZE, Card, Face, Link, Scene, feed_label, output_label, place_if_unplaced};
pub use view::PipelineView;
pub use viewport::{Viewport, ZoomControls, pointer_of};
