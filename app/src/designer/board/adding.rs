//! Adding stages and links: where a new stage goes, and what it is joined to.

use std::collections::HashSet;
use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::{
    Catalog, FragmentUse, LinkRefusal, Outputs, Pipeline, Port, Position, Role, STAGE_GAP, StageDefinition,
};

use super::Board;
use crate::canvas::{CARD_SIZE, Link, Point, Rect, Scene};

/// From a stage to the one after it.
const STEP: Point = Point::new(CARD_SIZE.x + STAGE_GAP as f64, 0.0);

pub enum Addition {
    Stage(Arc<StageDefinition>),
    Fragment(Box<FragmentUse>),
}

impl Addition {
    fn role(&self, catalog: &Catalog) -> Role {
        match self {
            Self::Stage(definition) => definition.role,
            Self::Fragment(used) => used.role(catalog),
        }
    }

    fn add_to(&self, document: &mut Pipeline, catalog: &Catalog, position: Position) -> String {
        match self {
            Self::Stage(definition) => document.add_stage(definition, position),
            Self::Fragment(used) => document.add_fragment(catalog, (**used).clone(), position),
        }
    }
}

/// How a new stage is linked, in the document's names.
#[derive(Clone, PartialEq)]
pub enum Join {
    Nothing,
    After(Port),
    /// It feeds this stage.
    Before(String),
    On(Link),
}

impl Join {
    pub fn suits(&self, definition: &StageDefinition) -> bool {
        match self {
            Self::Nothing => true,
            Self::After(_) => definition.role != Role::Origin,
            Self::Before(_) => definition.role == Role::Origin,
            Self::On(_) => passes_records(definition),
        }
    }
}

pub fn passes_records(definition: &StageDefinition) -> bool {
    definition.role != Role::Origin && definition.outputs != Outputs::None
}

impl Board {
    /// Adds a stage to the end of the pipeline, or puts it on the selected link.
    pub(super) fn append(self, addition: &Addition) {
        let role = addition.role(&self.editor.catalog.read_untracked());
        let join = untrack(|| match (role, self.editor.selected_link.get()) {
            (Role::Origin, _) => self.join_for_origin(),
            (Role::Processor, Some(link)) => Join::On(link),
            (_, Some(link)) => Join::After(link.from),
            (_, None) => self.open_output().map_or(Join::Nothing, Join::After),
        });
        self.add(addition, &join, None);
    }

    /// The first origin feeds the first stage that nothing does.
    pub(super) fn join_for_origin(self) -> Join {
        let (document, catalog) = (self.editor.document.read(), self.editor.catalog.read());
        let unfed = document.open_inputs(&catalog).next().filter(|_| !has_origin(&document, &catalog));
        unfed.map_or(Join::Nothing, |stage| Join::Before(stage.id.clone()))
    }

    /// An output that leads nowhere: the selected stage's if it has one, or else that of the newest stage with one.
    pub(super) fn open_output(self) -> Option<Port> {
        let (selected, scene) = (self.editor.selected_stage.get(), self.scene.read());
        let linked: HashSet<_> = scene.links.keys().map(|link| &link.from).collect();
        let of_card = |id: &String| {
            let ports = scene.cards[id].outputs.iter().map(|output| Port::new(id, output));
            ports.filter(|port| !linked.contains(port)).find_map(|port| scene.own_port(&port))
        };
        let of_selected = scene.cards.keys().filter(|id| Some(scene.own_stage(id)) == selected.as_deref());
        of_selected.chain(scene.cards.keys().rev()).find_map(of_card)
    }

    /// Without a `corner` in the scene, the stage goes beside what it is joined to.
    pub(super) fn add(self, addition: &Addition, join: &Join, corner: Option<Point>) {
        let role = addition.role(&self.editor.catalog.read_untracked());
        let position = match corner {
            Some(corner) => self.position_for(corner),
            None => place_beside(&self.closed_scene(), join, role).into(),
        };
        let (id, joined) = self.editor.edit(|document, catalog| {
            let id = addition.add_to(document, catalog, position);
            let joined = join_up(document, catalog, &id, join);
            (id, joined)
        });
        let (name, title) = (self.title_of(&id), |id| self.title_of(id));
        self.commands.announce(match (join, joined) {
            (Join::After(port), Ok(())) => format!("Added {name} after {}.", title(&port.stage)),
            (Join::Before(to), Ok(())) => format!("Added {name} before {}.", title(to)),
            (Join::On(link), Ok(())) => {
                format!("Added {name} between {} and {}.", title(&link.from.stage), title(&link.to))
            }
            (Join::Nothing, _) | (_, Err(_)) => format!("Added {name}."),
        });
        joined.unwrap_or_else(|refusal| self.toasts.error(refusal));
        self.editor.select_stage(Some(id));
        if corner.is_none() {
            self.viewport.keep_fit();
        }
    }

    pub(super) fn link(self, from: Port, to: &str) {
        let done = format!("Linked {} to {}.", self.title_of(&from.stage), self.title_of(to));
        match self.editor.edit(|document, catalog| document.link(catalog, from, to)) {
            Ok(()) => self.commands.announce(done),
            Err(refusal) => self.toasts.error(refusal),
        }
    }
}

pub fn has_origin(document: &Pipeline, catalog: &Catalog) -> bool {
    document.stages.iter().any(|stage| catalog.role_of(stage) == Some(Role::Origin))
}

pub fn join_up(document: &mut Pipeline, catalog: &Catalog, id: &str, join: &Join) -> Result<(), LinkRefusal> {
    match join {
        Join::Nothing => Ok(()),
        Join::After(port) => document.link(catalog, port.clone(), id),
        Join::Before(to) => {
            let output = document.stage(id).and_then(|stage| document.outputs_of(catalog, stage).into_iter().next());
            output.map_or(Ok(()), |output| document.link(catalog, Port::new(id, output), to))
        }
        Join::On(Link { from, to }) => {
            document.splice(catalog, from, to, id)?;
            document.make_room(&from.stage, id, to);
            Ok(())
        }
    }
}

fn place_beside(scene: &Scene, join: &Join, role: Role) -> Point {
    let corner_of = |id: &str| scene.area_of(id).unwrap_or_default().corner;
    let wanted = match (join, scene.bounds()) {
        (Join::On(link), _) => {
            let (source, target) = (corner_of(&link.from.stage), corner_of(&link.to));
            // Too close for a card between them: it takes the target's place, and that moves on.
            if source.x < target.x && target.x < source.x + 2.0 * STEP.x {
                return target;
            }
            source + STEP
        }
        (Join::After(port), _) => corner_of(&port.stage) + STEP,
        (Join::Before(to), _) => corner_of(to) - STEP,
        (Join::Nothing, Some(bounds)) if role == Role::Origin => bounds.corner - STEP,
        (Join::Nothing, Some(bounds)) => Point::new(bounds.far_corner().x - CARD_SIZE.x, bounds.corner.y) + STEP,
        (Join::Nothing, None) => Point::default(),
    };
    scene.free_place(Rect { corner: wanted, size: CARD_SIZE })
}
