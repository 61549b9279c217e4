//! The newest part of a history, which the user can widen.

use leptos::prelude::*;

const STEP: u32 = 25;
/// The most that the hub lists at once.
const WIDEST: u32 = 500;

#[derive(Clone, Copy, Default)]
pub struct Window {
    widenings: RwSignal<u32>,
}

impl Window {
    /// How many entries to ask for.
    pub fn size(self) -> u32 {
        (STEP << self.widenings.get()).min(WIDEST)
    }

    /// A button, for as long as there are more of the `total` to show.
    pub fn more(self, total: Signal<u64>) -> AnyView {
        view! {
            <Show when=move || u64::from(self.size()) < total.get().min(WIDEST.into())>
                <button type="button" class="btn small show-older" on:click=move |_| *self.widenings.write() += 1>
                    "Show older"
                </button>
            </Show>
        }
        .into_any()
    }
}
