//! The components that every view shares. Their looks are in `style/kit.css`, along with the classes that need no
//! component: `btn` (with `primary`, `danger`, `ghost`, `small`), `input`, `card`, `table`, `muted`, `mono`, `sr-only`.

mod badge;
mod button;
mod choice;
mod dialog;
mod feedback;
mod field;
mod files;
mod focus;
pub mod format;
mod icon;
mod menu;
mod tabs;
mod time;
mod toast;
mod typing;

use std::sync::atomic::{AtomicU32, Ordering};

pub use badge::{Badge, StatusPill, Tone};
pub use button::{Button, CopyBlock, IconButton, SubmitButton};
pub use choice::Choice;
pub use dialog::{Dialog, DialogActions, DialogDone};
pub use feedback::{Banner, EmptyState, ErrorBanner, Loading};
pub use field::{FieldError, NumberField, SearchField, SelectField, TextField};
pub use files::{DropZone, save_file};
pub use focus::focus_within;
pub use icon::Icon;
pub use menu::{Menu, MenuItem};
pub use tabs::Tabs;
pub use time::{Age, Countdown, RelativeTime, now_ms, provide_clock};
pub use toast::{ToastRegion, Toasts};
pub use typing::once_typed;

/// An element id that no other element has, to tie a label or a description to its control.
pub fn unique_id(prefix: &str) -> String {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    format!("{prefix}-{}", NEXT.fetch_add(1, Ordering::Relaxed))
}

/// Names the browser's tab after the current view.
pub fn set_title(title: &str) {
    leptos::prelude::document().set_title(&format!("{title} · Millrace"));
}
