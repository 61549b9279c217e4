//! Choosing which engine to ask. Each keeps the snapshots and alerts that arose on it.

use leptos::prelude::*;
use millrace_protocol::{Job, Named};

use crate::kit::SelectField;

#[derive(Clone, Copy)]
pub struct Keeper {
    /// Each engine's id, and a name that says which instance it holds. Those that hold one come first.
    pub all: Memo<Vec<(String, String)>>,
    /// The id of the one that the user chose, and otherwise of the first.
    pub engine: Memo<Option<String>>,
    chosen: RwSignal<String>,
}

impl Keeper {
    pub fn new(job: Signal<Option<Job>>) -> Self {
        let all = Memo::new(move |_| job.read().as_ref().map(engines_of).unwrap_or_default());
        let chosen = RwSignal::new(String::new());
        let engine = Memo::new(move |_| {
            let (all, chosen) = (all.read(), chosen.read());
            all.iter().find(|(id, _)| *id == *chosen).or(all.first()).map(|(id, _)| id.clone())
        });
        Self { all, engine, chosen }
    }

    /// Shown only where there is a choice. `options` are [`Self::all`], perhaps with more said of each.
    pub fn select(self, options: Memo<Vec<(String, String)>>) -> AnyView {
        let several = move || options.read().len() > 1;
        view! { <Show when=several><div class="inline-field"><SelectField label="Engine" value=self.chosen options /></div></Show> }
            .into_any()
    }
}

fn engines_of(job: &Job) -> Vec<(String, String)> {
    let mut all = Vec::<(String, String)>::new();
    let holders =
        job.instances.iter().filter_map(|one| Some((one.engine.as_ref()?, format!("instance {}", one.number))));
    for (Named { id, name }, role) in
        holders.chain(job.past_engines.iter().map(|engine| (engine, "earlier".to_owned())))
    {
        if all.iter().all(|(known, _)| known != id) {
            all.push((id.clone(), format!("{name} ({role})")));
        }
    }
    all
}
