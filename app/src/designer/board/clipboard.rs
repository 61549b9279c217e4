//! Copy, cut, paste and duplicate. Stages travel as YAML on the system's clipboard, so they reach other tabs too.

use leptos::ev;
use leptos::prelude::*;
use leptos::task::spawn_local;
use millrace_model::{PasteRefusal, Pasted, Pipeline};
use wasm_bindgen_futures::JsFuture;
use web_sys::{ClipboardEvent, Element};

use super::Board;
use super::actions::READ_ONLY;
use crate::canvas::{CARD_SIZE, Point, Rect, Scene, place_if_unplaced};
use crate::designer::commands::{is_typing, spelled};

const TEXT: &str = "text/plain";

impl Board {
    /// The browser's own events need no permission, and work on plain HTTP too.
    pub(super) fn listen_to_clipboard(self) {
        let copy = move |event: &ClipboardEvent| {
            let data = event.clipboard_data().filter(|_| self.has_the_keys() && !self.selected().is_empty())?;
            event.prevent_default();
            data.set_data(TEXT, &self.selection_as_text()).ok()?;
            self.commands.announce(format!("Copied {}.", self.selection_name()));
            Some(())
        };
        let paste = move |event: ClipboardEvent| {
            if let Some(data) = event.clipboard_data().filter(|_| self.has_the_keys()) {
                event.prevent_default();
                self.paste_text(&data.get_data(TEXT).unwrap_or_default());
            }
        };
        let listeners = [
            window_event_listener(ev::copy, move |event| copy(&event).unwrap_or_default()),
            window_event_listener(ev::cut, move |event| {
                if copy(&event).is_some() && !self.is_read_only() {
                    self.delete();
                }
            }),
            window_event_listener(ev::paste, paste),
        ];
        on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
    }

    /// Not while they are meant for an input, a dialog or some selected text.
    fn has_the_keys(self) -> bool {
        let is_canvas = |focused: &Element| self.viewport.frame.get_untracked().is_some_and(|it| **it == *focused);
        let has_text = window().get_selection().ok().flatten().is_some_and(|text| !text.is_collapsed());
        let is_free = |focused: &Element| !is_typing(focused) && matches!(focused.closest("dialog"), Ok(None));
        document().active_element().is_some_and(|focused| is_canvas(&focused) || (is_free(&focused) && !has_text))
    }

    fn selection_as_text(self) -> String {
        self.editor.document.read_untracked().copy(&self.editor.catalog.read_untracked(), &self.selected())
    }

    /// For a button or the palette, where there is no event of the browser's.
    pub(super) fn copy_to_clipboard(self, cuts: bool) {
        let (text, ids, name) = (self.selection_as_text(), self.selected(), self.selection_name());
        spawn_local(async move {
            if !window().is_secure_context()
                || JsFuture::from(window().navigator().clipboard().write_text(&text)).await.is_err()
            {
                return self.toasts.error(keys_instead(if cuts { "Mod+X" } else { "Mod+C" }));
            }
            self.toasts.success(format!("Copied {name} to the clipboard."));
            if cuts && self.editor.selected_stages.try_get_untracked() == Some(ids) {
                self.delete();
            }
        });
    }

    pub(super) fn paste_from_clipboard(self) {
        spawn_local(async move {
            let read = async { JsFuture::from(window().navigator().clipboard().read_text()).await.ok()?.as_string() };
            match if window().is_secure_context() { read.await } else { None } {
                Some(_) if self.extracting.is_disposed() => {}
                Some(text) => self.paste_text(&text),
                None => self.toasts.error(keys_instead("Mod+V")),
            }
        });
    }

    fn paste_text(self, text: &str) {
        if self.is_read_only() {
            return self.toasts.error(format!("{READ_ONLY}."));
        }
        let pasted = Pipeline::from_clipboard(text).and_then(|mut clip| {
            place_if_unplaced(&mut clip);
            let size = Scene::of(&clip, &self.editor.catalog.read_untracked(), &[]).bounds().unwrap_or_default().size;
            let corner = match self.hand.hover.get_value() {
                Some(pointer) => self.corner_under(pointer),
                None => self.viewport.to_scene(self.viewport.area().centre()) - size.scaled(0.5),
            };
            self.put_copy(&clip, Rect { corner: self.position_for(corner).into(), size }, "Pasted")
        });
        pasted.unwrap_or_else(|refusal| self.toasts.error(refusal));
    }

    pub(super) fn duplicate(self) {
        let ids = self.selected();
        let clip = self.editor.document.read_untracked().excerpt(&ids);
        let area = self.closed_scene().area_of_all(&ids).unwrap_or(Rect { corner: Point::default(), size: CARD_SIZE });
        self.put_copy(&clip, area, "Added").unwrap_or_else(|refusal| self.toasts.error(refusal));
    }

    /// Pastes at `wanted` in the layout, or under whatever is there.
    fn put_copy(self, clip: &Pipeline, wanted: Rect, done: &str) -> Result<(), PasteRefusal> {
        let corner = self.closed_scene().free_place(wanted).into();
        let Pasted { stages, differing } = self.editor.edit(|document, _| document.paste(clip, corner))?;
        self.editor.select_stages(stages);
        self.focus();
        self.commands.announce(format!("{done} {}.", self.selection_name()));
        self.viewport.keep_fit();
        if let Some(area) = untrack(|| self.selected_area()) {
            self.viewport.show(area);
        }
        if !differing.is_empty() {
            self.toasts.success(format!("Pasted. This pipeline keeps its own value of {}.", differing.join(", ")));
        }
        Ok(())
    }
}

fn keys_instead(keys: &str) -> String {
    format!("The browser does not let this page use the clipboard. Press {} on the canvas instead.", spelled(keys))
}
