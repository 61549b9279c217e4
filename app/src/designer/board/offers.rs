//! The lists that the canvas offers to choose from: stages to add, stages to link to, and stages to go to.

use std::sync::Arc;

use leptos::prelude::*;
use millrace_model::{Catalog, Port, Role, StageDefinition};

use super::Board;
use super::adding::{Addition, Join};
use crate::canvas::{Face, Point, output_label};
use crate::designer::commands::{Choice, Choices, Glyph};

impl Board {
    /// Offers what suits the selection. With nothing selected, the stage goes under the pointer, if that is here.
    pub(super) fn quick_add(self) {
        let frame = self.viewport.area();
        let selected = self.editor.selected_stage.get_untracked();
        let open = untrack(|| self.open_output());
        let join = match (self.editor.selected_link.get_untracked(), selected) {
            (Some(link), _) => Join::On(link),
            (None, Some(id)) => {
                let own = open.filter(|port| port.stage == id).or_else(|| self.outputs_of(&id).into_iter().next());
                own.map_or(Join::Nothing, Join::After)
            }
            (None, None) => {
                if let Some(at) = self.hand.hover.get_value() {
                    return self.quick_add_at(at);
                }
                Join::Nothing
            }
        };
        self.offer_stages(join, None, self.beside_selection().unwrap_or(frame.centre()), None);
    }

    pub(super) fn quick_add_at(self, in_window: Point) {
        self.offer_stages(Join::Nothing, None, in_window, Some(self.corner_under(in_window)));
    }

    /// Opens at this point of the window. The stage that is chosen goes to `corner`, or beside what it is joined to.
    pub(super) fn offer_stages(self, join: Join, role: Option<Role>, at: Point, corner: Option<Point>) {
        let title = match &join {
            Join::Nothing | Join::Before(_) => "Add a stage".to_owned(),
            Join::After(port) => format!("Add a stage after {}", self.title_of(&port.stage)),
            Join::On(link) => format!("Add a stage before {}", self.title_of(&link.to)),
        };
        let catalog = self.editor.catalog.get_untracked();
        let offered = in_order(&catalog).filter(|it| join.suits(it) && role.is_none_or(|role| role == it.role));
        let choice = |definition: &StageDefinition| {
            let join = join.clone();
            self.stage_choice(definition.label.clone(), definition, move |addition| self.add(addition, &join, corner))
        };
        let choices = offered.map(choice).collect();
        self.commands.choose(Choices { title, hint: "Search stages to add", at: Some(at), choices });
    }

    /// Offers each link that the selected stage could be given.
    pub(super) fn offer_links(self) {
        let Some(id) = self.editor.selected_stage.get_untracked() else { return };
        let (document, catalog) = (self.editor.document.read_untracked(), self.editor.catalog.read_untracked());
        let mut choices = Vec::new();
        for port in self.outputs_of(&id) {
            let mut targets: Vec<_> = document
                .stages
                .iter()
                .filter(|stage| document.check_link(&catalog, &port, &stage.id).is_ok())
                .collect();
            // A stage that nothing feeds yet is the likeliest.
            targets.sort_by_key(|stage| !stage.inputs.is_empty());
            choices.extend(targets.into_iter().map(|stage| {
                let (face, from, to) = (Face::of(stage, &catalog), port.clone(), stage.id.clone());
                let detail =
                    output_label(&port.output).map_or_else(|| face.kind(), |name| format!("from output {name}"));
                Choice::new(stage.title(), Glyph::Stage(face), move || self.link(from.clone(), &to)).detail(detail)
            }));
        }
        if choices.is_empty() {
            return self.toasts.error(format!("There is no stage that “{}” could be linked to.", self.title_of(&id)));
        }
        let title = format!("Link {} to", self.title_of(&id));
        self.commands.choose(Choices { title, hint: "Search stages to link to", at: self.beside_selection(), choices });
    }

    pub(super) fn palette_choices(self) -> Vec<Choice> {
        let go_to = |(id, face): (String, Face)| {
            let (label, detail) = (format!("Go to {}", face.title), face.kind());
            let go = move || {
                self.focus();
                self.go_to(&id);
            };
            Choice::new(label, Glyph::Stage(face), go).detail(detail)
        };
        let (scene, catalog) = (self.scene.read_untracked(), self.editor.catalog.read_untracked());
        let stages = scene.cards.iter().map(|(id, card)| (id.clone(), card.face.clone())).map(go_to);
        let additions = in_order(&catalog).filter(|_| !self.is_read_only()).map(|definition| {
            self.stage_choice(format!("Add {}", definition.label), definition, move |addition| self.append(addition))
        });
        stages.chain(additions).collect()
    }

    fn stage_choice(
        self,
        label: String,
        definition: &StageDefinition,
        add: impl Fn(&Addition) + Send + Sync + 'static,
    ) -> Choice {
        let stage_type = definition.stage_type.clone();
        let run = move || {
            if let Some(definition) = self.editor.catalog.get_untracked().stage(&stage_type) {
                self.focus();
                add(&Addition::Stage(Arc::new(definition.clone())));
            }
        };
        Choice::new(label, Glyph::Stage(Face::of_type(definition)), run).detail(&definition.summary)
    }

    fn outputs_of(self, id: &str) -> Vec<Port> {
        let (document, catalog) = (self.editor.document.read_untracked(), self.editor.catalog.read_untracked());
        let outputs = document.stage(id).map(|stage| document.outputs_of(&catalog, stage)).unwrap_or_default();
        outputs.into_iter().map(|output| Port::new(id, output)).collect()
    }

    /// The point of the window at which a list about the selection opens.
    fn beside_selection(self) -> Option<Point> {
        let area = untrack(|| self.selected_area())?;
        Some(self.viewport.to_window(Point::new(area.centre().x, area.far_corner().y + 12.0)))
    }
}

/// The newest version of each, by role and name, with the stages for trying things out last in each role.
pub fn in_order(catalog: &Catalog) -> impl Iterator<Item = &StageDefinition> {
    let mut stages: Vec<_> = catalog.stages.iter().filter(|stage| catalog.is_newest(stage)).collect();
    stages.sort_by_key(|stage| (stage.role, stage.library == "dev", &stage.label));
    stages.into_iter()
}
