//! How much room the dock and its panes take. This browser remembers it.

use std::ops::RangeInclusive;

use leptos::prelude::*;

const KEY: &str = "dock";

/// In percent of the window's height, so that they suit any screen.
pub const HEIGHTS: RangeInclusive<u8> = 20..=80;
/// In percent of the dock's width.
pub const SIDE_WIDTHS: RangeInclusive<u8> = 25..=70;

#[derive(Clone, Copy, PartialEq)]
pub enum Size {
    /// Only its buttons show.
    Folded,
    Normal,
    Maximised,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub size: RwSignal<Size>,
    pub height: RwSignal<u8>,
    /// Whether the properties show beside a preview.
    pub has_side: RwSignal<bool>,
    pub side: RwSignal<u8>,
}

impl Shape {
    /// Where storage is forbidden, the dock still resizes but is not remembered.
    pub fn remembered() -> Self {
        let storage = || window().local_storage().ok()?;
        let recalled = || serde_json::from_str(&storage()?.get_item(KEY).ok()??).ok();
        let is_possible = |(height, side, _): &(u8, u8, bool)| HEIGHTS.contains(height) && SIDE_WIDTHS.contains(side);
        let (height, side, has_side) = recalled().filter(is_possible).unwrap_or((46, 38, true));
        let (height, side, has_side) = (RwSignal::new(height), RwSignal::new(side), RwSignal::new(has_side));
        let stored = move || format!("[{},{},{}]", height.get(), side.get(), has_side.get());
        Effect::watch(stored, move |stored, _, _| storage()?.set_item(KEY, stored).ok(), false);
        Self { size: RwSignal::new(Size::Normal), height, has_side, side }
    }

    pub fn unfold(self) {
        if self.size.get_untracked() == Size::Folded {
            self.size.set(Size::Normal);
        }
    }

    /// Takes this size, or leaves it again.
    pub fn toggle(self, size: Size) {
        self.size.update(|own| *own = if *own == size { Size::Normal } else { size });
    }
}
