//! The document as YAML: a real textarea with invisible ink, over a coloured copy of the lines that are in view.

mod source;

use icondata_lu::LuFileCode;
use leptos::html;
use leptos::prelude::*;
use millrace_model::assist::yaml::{Refusal, coloured_lines, difference, line_of};
use millrace_model::assist::{Run, byte_offset, utf16_offset};
pub use source::Source;
use web_sys::{HtmlTextAreaElement, KeyboardEvent};

use super::dock::DockHeader;
use super::editor::Editor;
use super::forms::{inked, insert_text};
use super::prose::prose;
use crate::kit::{Banner, Icon, Tone, unique_id};

/// In pixels. The stylesheet gets it from here.
const LINE_HEIGHT: usize = 19;
/// Lines are drawn by blocks of this many: the first in view, one before it and three after.
const BLOCK: usize = 50;

#[component]
pub fn YamlPanel() -> impl IntoView {
    let (editor, source) = (Editor::expect(), Source::expect());
    let (scroller, input) = (NodeRef::<html::Div>::new(), NodeRef::<html::Textarea>::new());
    let (text, note_id) = (source.text, unique_id("yaml-note"));
    let scroll_to = move |line: usize| {
        let top = line.saturating_sub(3) * LINE_HEIGHT;
        request_animation_frame(move || {
            scroller.try_get_untracked().flatten().inspect(|scroller| scroller.set_scroll_top(top as i32));
        });
    };
    input.on_load(move |input| {
        input.set_value(&text.read_untracked());
        Effect::new(move |_| source.wanted().filter(|wanted| patch(&input, wanted)).map(|wanted| source.show(wanted)));
        Effect::new(move |_| {
            let id = editor.selected_stage.get()?;
            let at = editor.document.read_untracked().stages.iter().position(|stage| stage.id == id)?;
            scroll_to(line_of(&text.read_untracked(), &format!("stages[{at}]")));
            Some(())
        });
    });

    let block = RwSignal::new(0);
    let on_scroll = move |_| {
        let top = scroller.get_untracked().map_or(0, |scroller| scroller.scroll_top().max(0) as usize);
        let now = (top / LINE_HEIGHT / BLOCK).saturating_sub(1);
        block.maybe_update(|block| std::mem::replace(block, now) != now);
    };
    let lines = move || {
        let first = block.get() * BLOCK;
        (first..).zip(coloured_lines(&text.read(), first..first + 5 * BLOCK)).collect::<Vec<_>>()
    };
    let line = move |(number, runs): (usize, Vec<Run>)| {
        let is_faulty = move || source.refusal.read().as_ref().is_some_and(|refusal| refusal.line == number + 1);
        view! {
            <div class="yaml-line" class:refused=is_faulty style:top=format!("{}px", number * LINE_HEIGHT) data-line={number + 1}>
                {inked(runs)}
            </div>
        }
    };
    // No character is wider than its bytes would be.
    let size = move || {
        let (count, width) =
            text.read().split('\n').fold((0, 0), |(count, width), line| (count + 1, line.len().max(width)));
        format!("--line-height: {LINE_HEIGHT}px; --lines: {count}; --columns: {width}")
    };

    let on_key = move |event: KeyboardEvent| {
        let is_bare = !(event.ctrl_key() || event.meta_key() || event.alt_key() || event.is_composing());
        if event.key() == "Enter" && is_bare && !editor.read_only.get_untracked() {
            event.prevent_default();
            let input = event_target::<HtmlTextAreaElement>(&event);
            let text = input.value();
            insert_text(&format!("\n{}", " ".repeat(indent_after(&text[..caret_in(&input, &text)]))));
        }
    };
    let go_to = move |line: usize| {
        let input = input.get_untracked()?;
        let text = input.value();
        let start: usize = text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let caret = utf16_offset(&text, text.len() - text[start..].trim_start_matches(' ').len()) as u32;
        input.set_selection_range(caret, caret).ok()?;
        scroll_to(line);
        input.focus().ok()
    };
    let discard = move |_| {
        source.discard();
        request_animation_frame(move || drop(input.try_get_untracked().flatten().map(|input| input.focus())));
    };
    let refusal = Memo::new(move |_| source.refusal.get());
    // The note takes its room from the bottom, where the caret may be.
    let keep_caret_in_view = move || {
        let (input, scroller) = (input.try_get_untracked()??, scroller.get_untracked()?);
        let text = input.value();
        let bottom = (text[..caret_in(&input, &text)].matches('\n').count() + 2) * LINE_HEIGHT;
        let top = scroller.scroll_top().max(bottom as i32 - scroller.client_height());
        input.is_same_node(document().active_element().as_deref()).then(|| scroller.set_scroll_top(top))
    };
    Effect::new(move |_| refusal.read().is_some().then(|| request_animation_frame(move || _ = keep_caret_in_view())));
    let note = move |Refusal { line, cause }| {
        view! {
            <Banner tone=Tone::Danger>
                <p><strong>"Not applied. Line "{line}": "</strong>{prose(&cause)}</p>
                <button type="button" class="btn small" on:click=move |_| { go_to(line); }>"Go to line"</button>
                <button type="button" class="btn small" on:click=discard>"Discard this text"</button>
            </Banner>
        }
    };
    let hint = move || {
        if editor.read_only.get() {
            "This version can only be read."
        } else {
            "What you type is applied as soon as it is valid. Comments are not kept."
        }
    };
    view! {
        <DockHeader>
            <span class="stage-icon"><Icon icon=LuFileCode /></span>
            <h2>"YAML"</h2>
            <span class="muted truncate">{hint}</span>
        </DockHeader>
        <div node_ref=scroller class="dock-body yaml" on:scroll=on_scroll>
            <div class="yaml-layers" style=size>
                <div class="yaml-mirror" aria-hidden="true"><For each=lines key=Clone::clone children=line /></div>
                <textarea
                    node_ref=input
                    wrap="off"
                    autocomplete="off"
                    autocapitalize="off"
                    spellcheck="false"
                    readonly=editor.read_only
                    aria-label="YAML"
                    aria-describedby=note_id.clone()
                    aria-invalid=move || source.is_refused().then_some("true")
                    on:input=move |event| source.write(event_target_value(&event))
                    on:keydown=on_key
                    on:blur=move |_| source.end_burst()
                ></textarea>
            </div>
        </div>
        <div id=note_id.clone() class="dock-note">{move || refusal.get().map(note)}</div>
    }
    .into_any()
}

/// Makes the input read `wanted` and keeps its selection, unless that would rewrite the line that is being written.
fn patch(input: &HtmlTextAreaElement, wanted: &str) -> bool {
    let text = input.value();
    let (span, replacement) = difference(&text, wanted);
    let caret = caret_in(input, &text);
    let is_elsewhere = |between: Option<&str>| between.is_some_and(|between| between.contains('\n'));
    let has_focus = input.is_same_node(document().active_element().as_deref());
    if has_focus
        && text != wanted
        && !is_elsewhere(text.get(caret..span.start))
        && !is_elsewhere(text.get(span.end..caret))
    {
        return false;
    }
    let (start, end) = (utf16_offset(&text, span.start) as u32, utf16_offset(&text, span.end) as u32);
    input.set_range_text_with_start_and_end(replacement, start, end).is_ok()
}

fn caret_in(input: &HtmlTextAreaElement, text: &str) -> usize {
    byte_offset(text, input.selection_start().ok().flatten().unwrap_or_default() as usize)
}

/// That of a new line after this text: under the last line's key, or further in if that opens a block.
fn indent_after(before: &str) -> usize {
    let line = before.rsplit('\n').next().unwrap_or_default();
    let under_key = line.len() - line.trim_start_matches([' ', '-']).len();
    under_key + if line.ends_with([':', '|']) { 2 } else { 0 }
}
