//! Points, boxes, curves and the camera. Nothing here touches the page.

use std::ops::{Add, Sub};

use millrace_model::{LINK_BEND, Position};

const MIN_ZOOM: f64 = 0.1;
const MAX_ZOOM: f64 = 2.0;
/// Screen pixels left free around a fitted pipeline.
const MARGIN: f64 = 36.0;
/// Dropped stages line up on this grid.
const GRID: f64 = 8.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

impl Point {
    pub const fn new(x: f64, y: f64) -> Self {
        Self { x, y }
    }

    pub fn distance_to(self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }

    pub fn on_grid(self) -> Position {
        let snap = |value: f64| ((value / GRID).round() * GRID) as i32;
        Position { x: snap(self.x), y: snap(self.y) }
    }

    /// The CSS transform that puts an element here.
    pub fn translation(self) -> String {
        format!("translate({}px, {}px)", self.x, self.y)
    }
}

impl From<Position> for Point {
    fn from(position: Position) -> Self {
        Self::new(position.x.into(), position.y.into())
    }
}

impl From<Point> for Position {
    fn from(point: Point) -> Self {
        Self { x: point.x.round() as i32, y: point.y.round() as i32 }
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Rect {
    pub corner: Point,
    pub size: Point,
}

impl Rect {
    pub fn between(a: Point, b: Point) -> Self {
        Self { corner: a, ..Self::default() }.union(Self { corner: b, ..Self::default() })
    }

    pub fn far_corner(self) -> Point {
        self.corner + self.size
    }

    pub fn centre(self) -> Point {
        self.corner + self.size.scaled(0.5)
    }

    pub fn contains(self, point: Point) -> bool {
        self.overlaps(Self { corner: point, size: Point::default() })
    }

    pub fn overlaps(self, other: Self) -> bool {
        let starts_within = |a: Self, b: Self| a.corner.x <= b.far_corner().x && a.corner.y <= b.far_corner().y;
        starts_within(self, other) && starts_within(other, self)
    }

    pub fn grown(self, by: f64) -> Self {
        Self { corner: self.corner - Point::new(by, by), size: self.size + Point::new(by, by).scaled(2.0) }
    }

    pub fn union(self, other: Self) -> Self {
        let (a, b) = (self.far_corner(), other.far_corner());
        let corner = Point::new(self.corner.x.min(other.corner.x), self.corner.y.min(other.corner.y));
        Self { corner, size: Point::new(a.x.max(b.x), a.y.max(b.y)) - corner }
    }
}

/// A link's course. It runs level until it is near its target, and loops round when it has to run backwards.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Curve {
    pub from: Point,
    pub to: Point,
}

impl Curve {
    pub fn svg_path(self) -> String {
        let (start, [a, b, c, d]) = (self.from, self.bend());
        format!("M{} {} H{} C{} {} {} {} {} {}", start.x, start.y, a.x, b.x, b.y, c.x, c.y, d.x, d.y)
    }

    pub fn bounds(self) -> Rect {
        let [_, out, back, _] = self.bend();
        Rect::between(self.from, self.to).union(Rect::between(out, back))
    }

    pub fn distance_to(self, point: Point) -> f64 {
        const SAMPLES: u8 = 32;
        let bend = self.bend();
        let on_level = Point::new(point.x.clamp(self.from.x, bend[0].x), self.from.y);
        let on_bend = (0..=SAMPLES).map(|step| along(bend, f64::from(step) / f64::from(SAMPLES)));
        on_bend.fold(on_level.distance_to(point), |nearest, other| nearest.min(other.distance_to(point)))
    }

    /// Its middle, and the way that it runs there, in degrees from level.
    pub fn middle(self) -> (Point, f64) {
        let (middle, bend) = ((self.from + self.to).scaled(0.5), self.bend());
        if self.from.x < middle.x && middle.x < bend[0].x {
            return (Point::new(middle.x, self.from.y), 0.0);
        }
        let heading = along(bend, 0.51) - along(bend, 0.49);
        (along(bend, 0.5), heading.y.atan2(heading.x).to_degrees())
    }

    /// The four points of the Bézier curve that follows the level part.
    fn bend(self) -> [Point; 4] {
        let start = Point::new(self.from.x.max(self.to.x - f64::from(LINK_BEND)), self.from.y);
        let run = self.to.x - start.x;
        let reach = Point::new(if run >= 0.0 { (run / 2.0).max(24.0) } else { 24.0 + 7.0 * (-run).sqrt() }, 0.0);
        [start, start + reach, self.to - reach, self.to]
    }
}

fn along([a, b, c, d]: [Point; 4], done: f64) -> Point {
    let left = 1.0 - done;
    a.scaled(left * left * left)
        + b.scaled(3.0 * left * left * done)
        + c.scaled(3.0 * left * done * done)
        + d.scaled(done * done * done)
}

/// Maps the scene onto its frame: a scene point is scaled by `zoom`, then moved by `offset`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Camera {
    pub offset: Point,
    pub zoom: f64,
}

impl Default for Camera {
    fn default() -> Self {
        Self { offset: Point::new(MARGIN, MARGIN), zoom: 1.0 }
    }
}

impl Camera {
    /// Shows all of `bounds` in the middle of a frame of this size, at no more than its natural size. Of what is
    /// too large even at the least zoom, it shows the start.
    pub fn fitting(bounds: Rect, frame: Point) -> Self {
        let room = frame - Point::new(MARGIN, MARGIN).scaled(2.0);
        let zoom = (room.x / bounds.size.x).min(room.y / bounds.size.y).clamp(MIN_ZOOM, 1.0);
        let offset = frame.scaled(0.5) - bounds.centre().scaled(zoom);
        let start = Point::new(MARGIN, MARGIN) - bounds.corner.scaled(zoom);
        Self { offset: Point::new(offset.x.max(start.x).round(), offset.y.max(start.y).round()), zoom }
    }

    pub fn to_frame(self, in_scene: Point) -> Point {
        in_scene.scaled(self.zoom) + self.offset
    }

    pub fn to_scene(self, in_frame: Point) -> Point {
        (in_frame - self.offset).scaled(1.0 / self.zoom)
    }

    pub fn panned(self, by: Point) -> Self {
        Self { offset: self.offset + by, ..self }
    }

    /// Zooms while what lies under `pivot`, a point of the frame, stays there.
    pub fn zoomed(self, factor: f64, pivot: Point) -> Self {
        let zoom = (self.zoom * factor).clamp(MIN_ZOOM, MAX_ZOOM);
        Self { offset: pivot - self.to_scene(pivot).scaled(zoom), zoom }
    }

    /// Pans no further than it takes to bring `area` into a frame of this size.
    pub fn showing(self, area: Rect, frame: Point) -> Self {
        let (near, far) = (self.to_frame(area.corner), self.to_frame(area.far_corner()));
        let shift = |near: f64, far: f64, room: f64| (room - MARGIN / 2.0 - far).min(0.0).max(MARGIN / 2.0 - near);
        self.panned(Point::new(shift(near.x, far.x, frame.x), shift(near.y, far.y, frame.y)))
    }

    pub fn transform(self) -> String {
        format!("{} scale({})", self.offset.translation(), self.zoom)
    }
}
