//! Choosing an engine for a job, as a pure function.

use millrace_protocol::Engine;

use crate::text::quoted;

#[derive(Default)]
pub struct Needs {
    pub labels: Vec<String>,
    pub libraries: Vec<String>,
    /// The engine that last held the job's checkpoint.
    pub home: Option<String>,
}

/// The engine to run the job on, or why it has to wait.
pub fn choose<'a>(needs: &Needs, fleet: &'a [Engine]) -> Result<&'a Engine, String> {
    let labelled: Vec<_> = fleet.iter().filter(|engine| has_all(&engine.profile.labels, &needs.labels)).collect();
    let fit: Vec<_> =
        labelled.iter().copied().filter(|engine| has_all(&engine.profile.libraries, &needs.libraries)).collect();

    // A checkpoint can name files that only its own engine sees.
    if let Some(home) = fit.iter().find(|engine| needs.home.as_ref() == Some(&engine.id)) {
        return if home.online {
            Ok(home)
        } else {
            Err(format!(
                "Waiting for the engine “{}”, on which this job left off. \
                 Start that engine, or remove it to let another take over.",
                home.profile.name
            ))
        };
    }
    let least_loaded = fit.iter().copied().filter(|engine| engine.online).min_by_key(|engine| engine.active_jobs);
    least_loaded.ok_or_else(|| {
        if fleet.is_empty() {
            "Waiting for an engine. None is registered yet.".to_owned()
        } else if labelled.is_empty() {
            format!("Waiting for an engine labelled {}. No registered engine has those labels.", quoted(&needs.labels))
        } else if fit.is_empty() {
            format!("Waiting for an engine with these stage libraries: {}.", quoted(&needs.libraries))
        } else {
            "Waiting for an engine. Those that could run this job are offline.".to_owned()
        }
    })
}

fn has_all(offered: &[String], needed: &[String]) -> bool {
    needed.iter().all(|name| offered.contains(name))
}

#[cfg(test)]
mod tests {
    use millrace_protocol::EngineProfile;

    use super::*;

    fn words(text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }

    fn engine(name: &str, labels: &str, libraries: &str, online: bool, active_jobs: u32) -> Engine {
        let (labels, libraries) = (words(labels), words(libraries));
        let profile = EngineProfile {
            name: name.into(),
            engine_type: Default::default(),
            version: "1".into(),
            public_url: String::new(),
            labels,
            libraries,
        };
        Engine { id: name.into(), profile, online, last_seen_at: 0, active_jobs }
    }

    #[test]
    fn a_job_goes_to_the_right_engine_or_says_why_it_waits() {
        let fleet = [
            engine("busy", "east gpu", "basic jdbc", true, 5),
            engine("idle", "east", "basic", true, 1),
            engine("away", "east west", "basic", false, 0),
        ];
        let table = [
            ("", "basic", None, Ok("idle")),
            ("east gpu", "basic", None, Ok("busy")),
            ("", "jdbc", None, Ok("busy")),
            ("east", "basic", Some("busy"), Ok("busy")),
            ("east", "basic", Some("removed"), Ok("idle")),
            ("gpu", "basic", Some("away"), Ok("busy")),
            ("east", "basic", Some("away"), Err("“away”, on which this job left off")),
            ("East", "basic", None, Err("labelled “East”")),
            ("west", "jdbc", None, Err("libraries: “jdbc”")),
            ("west", "basic", None, Err("are offline")),
        ];
        for (labels, libraries, home, expected) in table {
            let needs = Needs { labels: words(labels), libraries: words(libraries), home: home.map(str::to_owned) };
            match (choose(&needs, &fleet), expected) {
                (Ok(chosen), Ok(name)) => assert_eq!(chosen.id, name, "{labels}, {libraries}, {home:?}"),
                (Err(reason), Err(part)) => assert!(reason.contains(part), "{reason}"),
                (actual, _) => panic!("{labels}, {libraries}, {home:?}: {actual:?}"),
            }
        }
        assert!(choose(&Needs::default(), &[]).unwrap_err().contains("None is registered"));
    }
}
