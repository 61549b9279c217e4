//! What there is to draw of a pipeline, and what lies at a point of it.

use indexmap::IndexMap;
use millrace_model::{Catalog, Feed, MAIN_OUTPUT, Pipeline, Port, Role, STAGE_HEIGHT, STAGE_WIDTH, Stage};

use super::{Curve, Point, Rect};

pub const CARD_SIZE: Point = Point::new(STAGE_WIDTH as f64, STAGE_HEIGHT as f64);
const PORT_PITCH: f64 = 24.0;
/// The room under a card that its counts take.
const COUNTS_HEIGHT: f64 = 24.0;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Link {
    pub from: Port,
    pub to: String,
}

/// How a stage presents itself, on the canvas and wherever else it is named.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Face {
    pub title: String,
    /// The name of its type.
    pub label: String,
    pub role: Option<Role>,
    /// None for a stage that the catalog does not define.
    pub icon: Option<String>,
}

impl Face {
    pub fn of(stage: &Stage, catalog: &Catalog) -> Self {
        let (label, icon) = match (&stage.foreign, catalog.stage(&stage.stage_type)) {
            (Some(foreign), _) => (foreign.label.clone(), None),
            (None, Some(definition)) => (definition.label.clone(), Some(definition.icon.clone())),
            (None, None) => (stage.stage_type.clone(), None),
        };
        Self { title: stage.title().to_owned(), label, role: catalog.role_of(stage), icon }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Card {
    pub face: Face,
    pub corner: Point,
    pub has_input: bool,
    /// Those of the pipeline that it reads. They have no card for a link to come from.
    pub feeds: Vec<Feed>,
    pub outputs: Vec<String>,
}

impl Card {
    pub fn area(&self) -> Rect {
        let height = CARD_SIZE.y.max(self.outputs.len() as f64 * PORT_PITCH + 8.0);
        Rect { corner: self.corner, size: Point::new(CARD_SIZE.x, height) }
    }

    pub fn input_point(&self) -> Point {
        self.corner + Point::new(0.0, CARD_SIZE.y / 2.0)
    }

    pub fn output_point(&self, output: &str) -> Option<Point> {
        let at = self.outputs.iter().position(|name| name == output)?;
        let from_middle = at as f64 - (self.outputs.len() - 1) as f64 / 2.0;
        Some(self.corner + Point::new(CARD_SIZE.x, self.area().size.y / 2.0 + from_middle * PORT_PITCH))
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scene {
    /// By stage id.
    pub cards: IndexMap<String, Card>,
    pub links: IndexMap<Link, Curve>,
}

impl Scene {
    /// `carried` is a stage that is being dragged, and where it is now.
    pub fn of(pipeline: &Pipeline, catalog: &Catalog, carried: Option<(&str, Point)>) -> Self {
        let card = |stage: &Stage| {
            let face = Face::of(stage, catalog);
            let corner = match carried {
                Some((id, corner)) if id == stage.id => corner,
                _ => pipeline.layout.get(&stage.id).copied().unwrap_or_default().into(),
            };
            let has_input = !stage.inputs.is_empty() || face.role.is_some_and(|role| role != Role::Origin);
            let feeds = stage.inputs.iter().filter_map(Port::feed).collect();
            (stage.id.clone(), Card { face, corner, has_input, feeds, outputs: pipeline.outputs_of(catalog, stage) })
        };
        let mut scene = Self { cards: pipeline.stages.iter().map(card).collect(), links: IndexMap::new() };
        for stage in &pipeline.stages {
            for port in &stage.inputs {
                if let Some(from) = scene.output_point(port) {
                    let curve = Curve { from, to: scene.cards[&stage.id].input_point() };
                    scene.links.insert(Link { from: port.clone(), to: stage.id.clone() }, curve);
                }
            }
        }
        scene
    }

    pub fn output_point(&self, port: &Port) -> Option<Point> {
        self.cards.get(&port.stage)?.output_point(&port.output)
    }

    pub fn bounds(&self) -> Option<Rect> {
        let cards = self.cards.values().map(Card::area).reduce(Rect::union)?;
        Some(Rect { size: cards.size + Point::new(0.0, COUNTS_HEIGHT), ..cards })
    }

    /// The stage that a link let go at this point is meant for: the one under it, or one whose input is within reach.
    pub fn link_target(&self, point: Point, reach: f64) -> Option<&str> {
        let mut cards = self.cards.iter().rev();
        let under = cards.clone().find(|(_, card)| card.area().contains(point));
        let near = || cards.find(|(_, card)| card.has_input && card.input_point().distance_to(point) <= reach);
        under.or_else(near).map(|(id, _)| id.as_str())
    }

    /// The first place for a new card, at `wanted` or under it, that no other card is close to.
    pub fn free_place(&self, wanted: Point) -> Point {
        let mut area = Rect { corner: wanted, size: CARD_SIZE };
        while let Some(other) = self.cards.values().find(|card| card.area().grown(16.0).overlaps(area)) {
            area.corner.y = other.area().far_corner().y + 56.0;
        }
        area.corner
    }
}

/// What to write beside an output. The only output of a stage needs no name.
pub fn output_label(output: &str) -> Option<&str> {
    (output != MAIN_OUTPUT).then_some(output)
}

pub fn feed_label(feed: Feed) -> &'static str {
    match feed {
        Feed::Errors => "Error records",
        Feed::Start => "Start event",
        Feed::Stop => "Stop event",
    }
}

/// Places the stages if the document leaves any unplaced. An author's own placing is never overruled.
pub fn place_if_unplaced(pipeline: &mut Pipeline) {
    if pipeline.stages.iter().any(|stage| !pipeline.layout.contains_key(&stage.id)) {
        pipeline.arrange_if_needed();
    }
}
