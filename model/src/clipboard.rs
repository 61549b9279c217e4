//! Copying stages. A copy is itself a pipeline document, so any pipeline's text can be pasted too.

use std::collections::{HashMap, HashSet};

use crate::edit::first_unused;
use crate::fragment::{Texts, needed};
use crate::{Catalog, DocumentError, EngineType, Pipeline, PipelineKind, Port, Position, Rule, Stage, secrets};

const MAX_STAGES: usize = 1000;
const MAX_MEGABYTES: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum PasteRefusal {
    #[error("The clipboard holds no stages. Copy some on a canvas, or copy a pipeline's YAML.")]
    NoStages,
    #[error("The text on the clipboard cannot be pasted, because {0}.")]
    Unreadable(DocumentError),
    #[error("The clipboard holds too much. The limits are {MAX_STAGES} stages and {MAX_MEGABYTES} MB.")]
    TooLarge,
    #[error("Those stages are for {}, and these are for {}.", theirs.label(), ours.label())]
    OtherEngine { theirs: EngineType, ours: EngineType },
    #[error("A fragment cannot hold another fragment.")]
    NestedFragment,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pasted {
    /// The ids that the stages have now.
    pub stages: Vec<String>,
    /// The parameters that came with other values than they have here, where they keep theirs.
    pub differing: Vec<String>,
}

impl Pipeline {
    /// These stages, with the links between them, the rules on those links and the parameters that they need.
    pub fn excerpt(&self, ids: &[String]) -> Pipeline {
        let ids: HashSet<_> = ids.iter().collect();
        let mut clip = Pipeline { engine: self.engine, ..Pipeline::new(format!("Stages of {}", self.name)) };
        clip.stages = self.stages.iter().filter(|stage| ids.contains(&stage.id)).cloned().collect();
        for stage in &mut clip.stages {
            stage.inputs.retain(|port| port.feed().is_some() || ids.contains(&port.stage));
            clip.layout.extend(self.layout.get(&stage.id).map(|&at| (stage.id.clone(), at)));
        }
        let linked: HashSet<&Port> = clip.stages.iter().flat_map(|stage| &stage.inputs).collect();
        let travels = |port: &Port| ids.contains(&port.stage) && linked.contains(port);
        clip.rules = self.rules.iter().filter(|rule| rule.on.as_ref().is_some_and(travels)).cloned().collect();
        let mut wanted = clip.names();
        wanted.extend(clip.boxes().flat_map(|(_, used)| used.prefixed_parameters().into_keys()));
        clip.parameters = needed(&self.parameters, wanted);
        clip
    }

    /// The excerpt as YAML. References to secrets go along; a secret that the hub has not yet taken in does not.
    pub fn copy(&self, catalog: &Catalog, ids: &[String]) -> String {
        // The whole document is searched, since a parameter may be secret because of a stage that stays behind.
        let mut safe = self.clone();
        secrets::replace(&mut safe, catalog, |slot| secrets::referenced_id(&slot.value).is_none().then(String::new));
        safe.excerpt(ids).to_yaml()
    }

    pub fn from_clipboard(text: &str) -> Result<Pipeline, PasteRefusal> {
        if text.len() > MAX_MEGABYTES << 20 {
            return Err(PasteRefusal::TooLarge);
        }
        Pipeline::from_text(text).map_err(|error| match error {
            DocumentError::NotAPipeline => PasteRefusal::NoStages,
            _ if !text.contains("stages") => PasteRefusal::NoStages,
            error => PasteRefusal::Unreadable(error),
        })
    }

    /// Adds the stages of `clip` under unused ids and names, with their top left corner at `corner`.
    pub fn paste(&mut self, clip: &Pipeline, corner: Position) -> Result<Pasted, PasteRefusal> {
        self.check_paste(clip)?;
        let mut clip = clip.excerpt(&clip.stages.iter().map(|stage| stage.id.clone()).collect::<Vec<_>>());
        if clip.layout.len() < clip.stages.len() {
            clip.arrange();
        }
        let left = clip.layout.values().map(|at| at.x).min().unwrap_or(0);
        let top = clip.layout.values().map(|at| at.y).min().unwrap_or(0);
        let (first, mut new_ids) = (self.stages.len(), HashMap::new());
        for stage in clip.stages {
            let (id, name) = self.names_for(&stage);
            let at = clip.layout.get(&stage.id).copied().unwrap_or_default();
            let (x, y) = (at.x.saturating_sub(left), at.y.saturating_sub(top));
            self.layout.insert(id.clone(), Position { x: corner.x.saturating_add(x), y: corner.y.saturating_add(y) });
            new_ids.insert(stage.id.clone(), id.clone());
            self.stages.push(Stage { id, name, ..stage });
        }
        let inputs = self.stages[first..].iter_mut().flat_map(|stage| &mut stage.inputs);
        for port in inputs.chain(clip.rules.iter_mut().filter_map(|rule| rule.on.as_mut())) {
            if let Some(id) = new_ids.get(&port.stage) {
                port.stage.clone_from(id);
            }
        }
        for rule in clip.rules {
            let id = first_unused(&rule.id, '_', |id| self.rules.iter().any(|other| other.id == id));
            self.rules.push(Rule { id, ..rule });
        }
        let differs = |(name, value): &(&String, &String)| self.parameters.get(*name).is_some_and(|own| own != *value);
        let differing = clip.parameters.iter().filter(differs).map(|(name, _)| name.clone()).collect();
        self.join_parameters(clip.parameters);
        Ok(Pasted { stages: self.stages[first..].iter().map(|stage| stage.id.clone()).collect(), differing })
    }

    fn check_paste(&self, clip: &Pipeline) -> Result<(), PasteRefusal> {
        if clip.stages.is_empty() {
            Err(PasteRefusal::NoStages)
        } else if clip.stages.len() > MAX_STAGES {
            Err(PasteRefusal::TooLarge)
        } else if clip.engine != self.engine {
            Err(PasteRefusal::OtherEngine { theirs: clip.engine, ours: self.engine })
        } else if self.kind == PipelineKind::Fragment && clip.has_boxes() {
            Err(PasteRefusal::NestedFragment)
        } else {
            Ok(())
        }
    }

    /// A box also needs ids for the stages inside it.
    fn names_for(&self, stage: &Stage) -> (String, String) {
        let (id, name) = self.unused_names(&stage.id, &stage.name);
        (stage.fragment.as_deref().map_or(id, |used| self.new_box(used.clone()).id), name)
    }
}
