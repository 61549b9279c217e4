//! PLACEHOLDER

use leptos::prelude::*;

/// A topology's data SLAs. `jobs` are those on its map.
#[component]
pub fn SlaPanel(topology: String, jobs: Signal<Vec<millrace_protocol::Named>>) -> impl IntoView {
    let _ = (topology, jobs);
}
