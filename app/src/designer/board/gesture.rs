//! What the pointer is in the middle of, and what letting go does to the document.

use leptos::prelude::*;
use millrace_model::{LinkRefusal, Port, Role, StageDefinition};

use crate::canvas::{CARD_SIZE, Part, Point, Scene, Viewport};
use crate::designer::editor::Editor;
use crate::kit::Toasts;

/// A press that travels fewer pixels than this is a click.
const CLICK_SLACK: f64 = 4.0;
/// How many pixels from an input a link snaps to it.
const SNAP_REACH: f64 = 32.0;
/// From a stage to one that is appended to it.
const APPEND_STEP: Point = Point::new(CARD_SIZE.x + 56.0, 0.0);

#[derive(Clone, PartialEq)]
pub enum Gesture {
    Pan,
    /// `grip` leads from the card's corner to where it is held.
    Move {
        stage: String,
        grip: Point,
    },
    Link {
        from: Port,
    },
    Place {
        definition: Box<StageDefinition>,
    },
}

/// A gesture under way. Its points are in the window's coordinates.
#[derive(Clone, PartialEq)]
pub struct Drag {
    pub gesture: Gesture,
    pub start: Point,
    pub at: Point,
    pub has_moved: bool,
}

/// Where the link that is being drawn would go if it were let go now.
#[derive(Clone, PartialEq)]
pub struct Aim {
    pub stage: String,
    pub refusal: Option<LinkRefusal>,
}

#[derive(Clone, Copy)]
pub struct Board {
    pub editor: Editor,
    pub viewport: Viewport,
    pub drag: RwSignal<Option<Drag>>,
    /// The stage in hand, and its corner. It enters the document when it is put down, as one step.
    carried: RwSignal<Option<(String, Point)>>,
    toasts: Toasts,
}

impl Board {
    pub fn new(editor: Editor) -> Self {
        let carried = RwSignal::new(None::<(String, Point)>);
        let scene = Memo::new(move |_| {
            let carried = carried.read();
            let carried = carried.as_ref().map(|(id, corner)| (id.as_str(), *corner));
            Scene::of(&editor.document.read(), &editor.catalog.read(), carried)
        });
        Self { editor, viewport: Viewport::new(scene), drag: RwSignal::new(None), carried, toasts: Toasts::expect() }
    }

    /// Takes the keyboard, which also lets an input in the dock finish its edit before the selection changes.
    pub fn focus(self) {
        self.viewport.frame.get_untracked().and_then(|frame| frame.focus().ok());
    }

    pub fn press(self, part: Part, at: Point) {
        self.focus();
        match part.clone() {
            Part::Stage(stage) => {
                let corner = self.viewport.scene.read_untracked().cards.get(&stage).map(|card| card.corner);
                let grip = self.viewport.to_scene(at) - corner.unwrap_or_default();
                self.editor.selection.set(Some(part));
                self.begin(Gesture::Move { stage, grip }, at);
            }
            Part::Output(from) => self.begin(Gesture::Link { from }, at),
            Part::Link(_) => self.editor.selection.set(Some(part)),
        }
    }

    pub fn begin(self, gesture: Gesture, at: Point) {
        self.drag.set(Some(Drag { gesture, start: at, at, has_moved: false }));
    }

    pub fn move_to(self, at: Point) {
        let Some(drag) = self.drag.get_untracked() else { return };
        if !drag.has_moved && drag.start.distance_to(at) < CLICK_SLACK {
            return;
        }
        match &drag.gesture {
            Gesture::Pan => self.viewport.pan(at - drag.at),
            Gesture::Move { stage, grip } => {
                let corner = (self.viewport.to_scene(at) - *grip).on_grid();
                self.carried.set(Some((stage.clone(), corner.into())));
            }
            Gesture::Link { .. } | Gesture::Place { .. } => {}
        }
        self.drag.set(Some(Drag { at, has_moved: true, ..drag }));
    }

    pub fn release(self) {
        let Some(Drag { gesture, at, has_moved, .. }) = self.drag.get_untracked() else { return };
        match gesture {
            Gesture::Pan if !has_moved => self.editor.selection.set(None),
            Gesture::Move { .. } => {
                if let Some((stage, corner)) = self.carried.get_untracked() {
                    self.editor.edit(|document, _| document.layout.insert(stage, corner.on_grid()));
                }
            }
            Gesture::Link { from } => {
                if let Some(Aim { stage, .. }) = untrack(|| self.aim()) {
                    self.link(from, &stage);
                }
            }
            Gesture::Place { definition } if self.viewport.area().contains(at) => {
                let corner = self.viewport.to_scene(at) - CARD_SIZE.scaled(0.5);
                let id = self.editor.edit(|document, _| document.add_stage(&definition, corner.on_grid()));
                self.focus();
                self.editor.select_stage(Some(id));
            }
            Gesture::Pan | Gesture::Place { .. } => {}
        }
        self.cancel();
    }

    pub fn cancel(self) {
        self.drag.set(None);
        self.carried.set(None);
    }

    pub fn aim(self) -> Option<Aim> {
        let Drag { gesture: Gesture::Link { from }, at, has_moved: true, .. } = self.drag.get()? else { return None };
        let (scene, reach) = (self.viewport.scene.read(), SNAP_REACH / self.viewport.camera().zoom);
        let stage = scene.link_target(self.viewport.to_scene(at), reach).filter(|stage| *stage != from.stage)?;
        let refusal = self.editor.document.read().check_link(&self.editor.catalog.read(), &from, stage).err();
        Some(Aim { stage: stage.to_owned(), refusal })
    }

    fn link(self, from: Port, to: &str) {
        if let Err(refusal) = self.editor.edit(|document, catalog| document.link(catalog, from, to)) {
            self.toasts.error(refusal);
        }
    }

    /// Adds a stage and links it to an open output: the selected stage's if it has one, or else the newest.
    pub fn append(self, definition: &StageDefinition) {
        let scene = self.viewport.scene.get_untracked();
        let source = self.open_output(&scene).filter(|_| definition.role != Role::Origin);
        let wanted = match (&source, scene.bounds()) {
            (Some(port), _) => scene.cards[&port.stage].corner + APPEND_STEP,
            (None, Some(bounds)) if definition.role == Role::Origin => bounds.corner - APPEND_STEP,
            (None, Some(bounds)) => Point::new(bounds.far_corner().x - CARD_SIZE.x, bounds.corner.y) + APPEND_STEP,
            (None, None) => Point::default(),
        };
        let id = self.editor.edit(|document, _| {
            let id = document.add_stage(definition, scene.free_place(wanted).on_grid());
            document.stage_mut(&id).into_iter().for_each(|stage| stage.inputs.extend(source.clone()));
            id
        });
        self.editor.select_stage(Some(id));
        self.viewport.keep_fit();
    }

    fn open_output(self, scene: &Scene) -> Option<Port> {
        let selected = self.editor.selected_stage.get_untracked();
        selected.iter().chain(scene.cards.keys().rev()).find_map(|stage| {
            let mut ports = scene.cards.get(stage)?.outputs.iter().map(|output| Port::new(stage, output));
            ports.find(|port| !scene.links.keys().any(|link| link.from == *port))
        })
    }

    pub fn nudge_selection(self, by: Point) {
        let Some(id) = self.editor.selected_stage.get_untracked() else { return };
        self.editor.edit(|document, _| document.layout.get_mut(&id).map(|at| *at = (Point::from(*at) + by).on_grid()));
        self.viewport.show(&id);
    }

    pub fn arrange(self) {
        self.editor.edit(|document, _| document.arrange());
        self.viewport.fit();
    }
}
