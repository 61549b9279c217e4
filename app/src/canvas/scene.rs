//! What there is to draw of a pipeline, and what lies at a point of it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use millrace_model::{
    Catalog, Feed, MAIN_OUTPUT, PORT_PITCH, Pipeline, Port, Role, STAGE_GAP, STAGE_HEIGHT, STAGE_WIDTH, Stage,
    expanded_id, stage_height,
};

use super::{Curve, Face, Point, Rect};

pub const CARD_SIZE: Point = Point::new(STAGE_WIDTH as f64, STAGE_HEIGHT as f64);
/// The room under a card that its counts take.
const COUNTS_HEIGHT: f64 = 24.0;
/// Around the cards of an open box, with room for its title above and their counts below.
const BOX_PADDING: Point = Point::new(14.0, 27.0);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Link {
    pub from: Port,
    pub to: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Card {
    pub face: Face,
    pub corner: Point,
    pub has_input: bool,
    /// Those of the pipeline that it reads. They have no card for a link to come from.
    pub feeds: Vec<Feed>,
    pub outputs: Vec<String>,
    /// It stands for a whole fragment.
    pub is_box: bool,
    /// The open box that it lies in.
    pub holder: Option<String>,
}

impl Card {
    pub fn area(&self) -> Rect {
        Rect { corner: self.corner, size: Point::new(CARD_SIZE.x, stage_height(self.outputs.len()).into()) }
    }

    pub fn input_point(&self) -> Point {
        self.corner + Point::new(0.0, CARD_SIZE.y / 2.0)
    }

    pub fn output_point(&self, output: &str) -> Option<Point> {
        let at = self.outputs.iter().position(|name| name == output)?;
        let from_middle = at as f64 - (self.outputs.len() - 1) as f64 / 2.0;
        Some(self.corner + Point::new(CARD_SIZE.x, self.area().size.y / 2.0 + from_middle * f64::from(PORT_PITCH)))
    }
}

/// A link as it is drawn.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Wire {
    pub curve: Curve,
    /// The same link as the document has it. One inside an open box has none.
    pub own: Option<Link>,
    /// It has a data or drift rule.
    pub is_watched: bool,
    /// Which of its stage's named inputs it feeds.
    pub input_name: Option<String>,
    /// Records pass along it, whatever the other links of its output do.
    pub is_flowing: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct OpenBox {
    pub face: Face,
    pub area: Rect,
}

/// Its ids and ports are those of the document, except inside open boxes, where they are the expanded ones.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scene {
    pub cards: IndexMap<String, Card>,
    pub links: IndexMap<Link, Wire>,
    pub open_boxes: IndexMap<String, OpenBox>,
    pub is_set_based: bool,
    /// The outputs inside open boxes that lead out of them, each with the box's name for it.
    exits: HashMap<Port, Port>,
}

impl Scene {
    /// Shows the stages of the boxes that are `open`.
    pub fn of(document: &Pipeline, catalog: &Catalog, open: &[String]) -> Self {
        let is_open = |id: &str| {
            open.iter().any(|other| other == id)
                && document.fragment(id).is_some_and(|it| !it.document.stages.is_empty())
        };
        let shown = if open.is_empty() {
            Cow::Borrowed(document)
        } else {
            Cow::Owned(document.expanded_where(catalog, is_open))
        };
        let cards = shown.stages.iter().zip(shown.all_outputs(catalog)).map(|(stage, outputs)| {
            let corner = shown.layout.get(&stage.id).copied().unwrap_or_default().into();
            (stage.id.clone(), Card { corner, outputs, ..card_of(stage, catalog) })
        });
        let mut scene =
            Self { cards: cards.collect(), is_set_based: document.engine.is_set_based(), ..Self::default() };
        document.stages.iter().filter(|stage| is_open(&stage.id)).for_each(|outer| scene.enclose(outer, catalog));
        let watched: HashSet<_> = shown.rules.iter().filter_map(|rule| rule.on.as_ref()).collect();
        let links = shown.stages.iter().flat_map(|stage| (0..stage.inputs.len()).map(move |at| (stage, at)));
        for (stage, at) in links {
            let port = &stage.inputs[at];
            let Some(from) = scene.output_point(port) else { continue };
            let wire = Wire {
                curve: Curve { from, to: scene.cards[&stage.id].input_point() },
                own: scene.own_port(port).map(|from| Link { from, to: scene.own_stage(&stage.id).to_owned() }),
                is_watched: watched.contains(port),
                input_name: scene.is_set_based.then(|| catalog.input_names(stage).get(at).cloned()).flatten(),
                is_flowing: false,
            };
            scene.links.insert(Link { from: port.clone(), to: stage.id.clone() }, wire);
        }
        scene
    }

    fn enclose(&mut self, outer: &Stage, catalog: &Catalog) {
        let Some(fragment) = outer.fragment.as_ref().map(|used| &used.document) else { return };
        let areas = fragment.stages.iter().filter_map(|inner| {
            let card = self.cards.get_mut(&expanded_id(&outer.id, &inner.id))?;
            card.holder = Some(outer.id.clone());
            Some(card.area())
        });
        let cards = areas.reduce(Rect::union).unwrap_or_default();
        let area = Rect { corner: cards.corner - BOX_PADDING, size: cards.size + BOX_PADDING.scaled(2.0) };
        self.open_boxes.insert(outer.id.clone(), OpenBox { face: Face::of(outer, catalog), area });
        for output in fragment.open_outputs(catalog) {
            let inside = Port::new(expanded_id(&outer.id, &output.port.stage), output.port.output);
            self.exits.insert(inside, Port::new(&outer.id, output.name));
        }
    }

    /// The stage of the document that this card is, or is part of.
    pub fn own_stage<'a>(&'a self, id: &'a str) -> &'a str {
        self.cards.get(id).and_then(|card| card.holder.as_deref()).unwrap_or(id)
    }

    /// What the document calls this output. One that stays inside its box has no such name.
    pub fn own_port(&self, port: &Port) -> Option<Port> {
        if self.own_stage(&port.stage) == port.stage { Some(port.clone()) } else { self.exits.get(port).cloned() }
    }

    /// How a link of the document is drawn.
    pub fn wire_of(&self, own: &Link) -> Option<&Wire> {
        self.links.values().find(|wire| wire.own.as_ref() == Some(own))
    }

    /// These stages of the document, and the cards inside any that are open boxes.
    pub fn with_contents(&self, ids: &[String]) -> HashSet<String> {
        let inside = self.cards.iter().filter(|(_, card)| card.holder.as_ref().is_some_and(|id| ids.contains(id)));
        inside.map(|(id, _)| id).chain(ids).cloned().collect()
    }

    pub fn face_of(&self, id: &str) -> Option<&Face> {
        self.cards.get(id).map(|card| &card.face).or_else(|| Some(&self.open_boxes.get(id)?.face))
    }

    pub fn area_of(&self, id: &str) -> Option<Rect> {
        self.cards.get(id).map(Card::area).or_else(|| Some(self.open_boxes.get(id)?.area))
    }

    pub fn area_of_all(&self, ids: &[String]) -> Option<Rect> {
        ids.iter().filter_map(|id| self.area_of(id)).reduce(Rect::union)
    }

    pub fn output_point(&self, port: &Port) -> Option<Point> {
        self.cards.get(&port.stage)?.output_point(&port.output)
    }

    pub fn bounds(&self) -> Option<Rect> {
        let cards = self.cards.values().map(Card::area).reduce(Rect::union)?;
        let cards = Rect { size: cards.size + Point::new(0.0, COUNTS_HEIGHT), ..cards };
        Some(self.open_boxes.values().map(|open| open.area).fold(cards, Rect::union))
    }

    /// The card that a link let go at this point is meant for: the one under it, or one whose input is within reach.
    pub fn link_target(&self, point: Point, reach: f64) -> Option<&str> {
        let mut cards = self.cards.iter().rev();
        let under = cards.clone().find(|(_, card)| card.area().contains(point));
        let near = || cards.find(|(_, card)| card.has_input && card.input_point().distance_to(point) <= reach);
        under.or_else(near).map(|(id, _)| id.as_str())
    }

    /// The link of the document that passes closest to this point, within reach.
    pub fn link_near(&self, point: Point, reach: f64) -> Option<&Link> {
        let near = self.links.values().filter(|wire| wire.curve.bounds().grown(reach).contains(point));
        let distances = near.filter_map(|wire| Some((wire.curve.distance_to(point), wire.own.as_ref()?)));
        distances.filter(|(distance, _)| *distance <= reach).min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, link)| link)
    }

    /// The card that an arrow key leads to: the nearest that way, where straying sideways counts double.
    pub fn neighbour(&self, from: Point, direction: Point) -> Option<&str> {
        let costs = self.cards.iter().filter_map(|(id, card)| {
            let step = card.corner - from;
            let (ahead, aside) =
                (step.x * direction.x + step.y * direction.y, step.x * direction.y - step.y * direction.x);
            (ahead > 0.0).then_some((ahead + 2.0 * aside.abs(), id.as_str()))
        });
        costs.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id)| id)
    }

    /// The corner of the first place of this size, at `wanted` or under it, that no card is close to.
    pub fn free_place(&self, mut wanted: Rect) -> Point {
        while let Some(other) = self.cards.values().find(|card| card.area().grown(16.0).overlaps(wanted)) {
            wanted.corner.y = other.area().far_corner().y + f64::from(STAGE_GAP);
        }
        wanted.corner
    }
}

fn card_of(stage: &Stage, catalog: &Catalog) -> Card {
    let face = Face::of(stage, catalog);
    let has_input = !stage.inputs.is_empty() || face.role.is_some_and(|role| role != Role::Origin);
    let feeds = stage.inputs.iter().filter_map(Port::feed).collect();
    Card { face, has_input, feeds, is_box: stage.fragment.is_some(), ..Card::default() }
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
