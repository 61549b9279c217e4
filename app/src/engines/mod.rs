//! The engines that are registered with the hub.

mod add;
mod choice;
mod fitness;
mod header;
mod libraries;
mod list;
mod page;
mod settings;
mod state;
mod tasks;
mod types;

pub use choice::{AuthoringChoice, SYSTEM_ENGINE_NAME};
pub use fitness::{Unfit, test_engine};
use leptos::prelude::*;
pub use libraries::{external_files, install_dialog};
pub use list::EnginesPage;
use millrace_protocol::{Engine, Subject};
pub use page::EnginePage;
pub use types::{ENGINE_TYPES, type_choice};

use crate::api::{self, Live, Remote};
use crate::kit::Badge;

pub fn engine_path(id: &str) -> String {
    format!("/engines/{id}")
}

/// The registered engines, kept current.
pub fn use_engines() -> Remote<Vec<Engine>> {
    let live = Live::expect();
    Remote::new(move || {
        live.track(Subject::Engine);
        api::engines::list()
    })
}

/// Without what changes all the time, none of which is a reason to call it again.
pub fn at_rest(engine: Engine) -> Engine {
    Engine { last_seen_at: 0, active_jobs: 0, vitals: None, ..engine }
}

/// Reloads the page when an engine appears that it may not call yet, but only while the user is `idle`.
pub fn admit_new_engines(engines: Remote<Vec<Engine>>, idle: impl Fn() -> bool + 'static) {
    Effect::new(move || {
        if idle() {
            engines
                .with(|engines| engines.iter().for_each(|engine| api::engine::reload_for(&engine.profile.public_url)));
        }
    });
}

/// The labels in a text that separates them with commas.
pub fn parse_labels(text: &str) -> Vec<String> {
    text.split(',').map(str::trim).filter(|label| !label.is_empty()).map(str::to_owned).collect()
}

/// Labels or libraries as badges, or a dash for none.
pub fn badges(names: &[String]) -> AnyView {
    if names.is_empty() {
        return view! { <span class="muted">"—"</span> }.into_any();
    }
    let badges = names.iter().cloned().map(|name| view! { <Badge>{name}</Badge> }).collect_view();
    view! { <div class="badges">{badges}</div> }.into_any()
}

fn label_badges(engine: Memo<Engine>) -> AnyView {
    let labels = Memo::new(move |_| engine.read().labels().cloned().collect::<Vec<_>>());
    (move || badges(&labels.read())).into_any()
}
