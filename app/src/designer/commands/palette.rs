//! The command palette, and the list of keys.

use icondata_lu::{LuCommand, LuKeyboard};
use leptos::prelude::*;

use super::chooser::Chooser;
use super::{Command, CommandButton, Commands, Keys, Reach};
use crate::kit::{Dialog, DialogDone};

/// The keys that the canvas reads by itself, since they are no use in a palette.
const MOVING_ABOUT: [(&str, &[&str]); 8] = [
    ("Go to the nearest stage", &["Arrows"]),
    ("Go through all stages in order", &["PgUp", "PgDn"]),
    ("Go to the first or last stage", &["Home", "End"]),
    ("Go through a stage's links, in or out", &["I", "O"]),
    ("Add to the selection", &["Shift+Arrows", "Shift+Click"]),
    ("Select an area", &["Shift+Drag"]),
    ("Move the selected stages", &["Mod+Arrows"]),
    ("Abandon a drag, or select nothing", &["Esc"]),
];

/// Shows whichever list [`Commands::choose`] has opened, and reads out its announcements.
#[component]
pub fn CommandPalette() -> impl IntoView {
    let commands = Commands::expect();
    commands.add(palette_command(commands));
    let on_close = Callback::new(move |()| commands.choosing.set(None));
    view! {
        <For
            each=move || commands.choosing.get()
            key=|(id, _)| id.clone()
            children=move |(id, list)| view! { <Chooser id list on_close /> }
        />
        <div class="sr-only announcer" aria-live="polite" aria-atomic="true">{commands.announcement}</div>
    }
    .into_any()
}

#[component]
pub fn PaletteButton() -> impl IntoView {
    let commands = Commands::expect();
    view! { <CommandButton command=palette_command(commands) /> }
}

fn palette_command(commands: Commands) -> Command {
    Command::new("Command Palette", LuCommand, move || commands.open_palette()).keys("Mod+K")
}

/// Opens the list of keys.
#[component]
pub fn KeysButton() -> impl IntoView {
    let (commands, is_open) = (Commands::expect(), RwSignal::new(false));
    let on_close = Callback::new(move |()| is_open.set(false));
    let command = Command::new("Keyboard Shortcuts", LuKeyboard, move || is_open.set(true)).keys("?");
    commands.add(command.clone());
    view! {
        <CommandButton command />
        <Show when=move || is_open.get()>
            <Dialog title="Keyboard Shortcuts" wide=true on_close>
                <KeyList commands />
                <DialogDone on_close />
            </Dialog>
        </Show>
    }
    .into_any()
}

#[component]
fn KeyList(commands: Commands) -> impl IntoView {
    let row = |name: &str, all_keys: &[&'static str]| {
        let all_keys = all_keys.iter().map(|&keys| view! { <Keys keys /> }).collect_view();
        view! { <div><dt>{name.to_owned()}</dt><dd>{all_keys}</dd></div> }.into_any()
    };
    let rows_of = |on_canvas: bool| {
        let all = commands.all.read_value();
        let is_listed = |command: &&Command| !command.keys.is_empty() && (command.reach == Reach::Canvas) == on_canvas;
        let listed = all.iter().map(|(_, command)| command).filter(is_listed);
        listed.map(|command| row(&command.name, &command.keys)).collect::<Vec<_>>()
    };
    let groups = [
        ("Moving about the canvas", MOVING_ABOUT.iter().map(|(name, keys)| row(name, keys)).collect()),
        ("On the canvas", rows_of(true)),
        ("Anywhere in the designer", rows_of(false)),
    ];
    let groups = groups.map(|(heading, rows)| view! { <section><h3>{heading}</h3><dl>{rows}</dl></section> });
    view! { <div class="key-list" role="group" aria-label="Keys" tabindex="0">{groups}</div> }.into_any()
}
