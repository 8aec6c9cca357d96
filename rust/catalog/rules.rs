//! The names, families and profiles of the rules. The Go helper knows where each applies.

mod families;
mod peers;
mod profile;

pub use self::families::{FAMILIES, Family, SYNCHRONISATION};
pub use self::peers::{GREMLINS_TYPES, GremlinsType, PEERS, Peer, peer_operators};
pub use self::profile::Profile;
use crate::error::{Code, Error, Result};

/// The family of the rules that custom mutators add.
pub const CUSTOM: &str = "custom";

/// Each rule's name with its family, in table order.
pub fn all() -> impl Iterator<Item = (&'static str, &'static Family)> {
    FAMILIES.iter().flat_map(|family| family.rules.iter().map(move |rule| (rule.0, family)))
}

/// The names that `--operator` takes.
pub fn operator_names() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().map(|family| family.name).chain(all().map(|(rule, _)| rule))
}

/// Operators, if there are any, stand in for the profile.
pub fn enabled(profile: Profile, operators: &[String]) -> Vec<&'static str> {
    let named =
        |rule: &str, family: &Family| operators.iter().any(|name| name == rule || name == family.name);
    let wanted = |&(rule, family): &(&str, &Family)| match operators {
        [] if profile == Profile::Gremlins => {
            GREMLINS_TYPES.iter().any(|kind| kind.is_default && kind.rules.contains(&rule))
        }
        [] => family.profile <= profile,
        _ => named(rule, family),
    };
    all().filter(wanted).map(|(rule, _)| rule).collect()
}

/// Whether a rule or a family is offered only to tests that run with `-race`.
fn needs_race(name: &str) -> bool {
    name == SYNCHRONISATION || all().any(|(rule, family)| rule == name && family.name == SYNCHRONISATION)
}

/// Those of the enabled rules that tests with or without `-race` can judge.
pub fn offered(profile: Profile, operators: &[String], race: bool) -> Result<Vec<&'static str>> {
    if let Some(name) = operators.iter().find(|name| !race && needs_race(name)) {
        let cause = format!("the operator `{name}` needs the race detector to kill its mutants");
        return Err(Error::new(Code::BadSetting, cause, "add --race, or leave that operator out"));
    }
    Ok(enabled(profile, operators).into_iter().filter(|rule| race || !needs_race(rule)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_profiles_have_their_sizes() {
        assert_eq!(
            [Profile::Balanced, Profile::Strong, Profile::All, Profile::Gremlins]
                .map(|p| enabled(p, &[]).len()),
            [29, 90, 107, 24]
        );
    }

    #[test]
    fn synchronisation_is_offered_only_with_the_race_detector() {
        let has_locks = |race| offered(Profile::Strong, &[], race).unwrap().contains(&"remove-lock");
        assert_eq!([false, true].map(has_locks), [false, true]);
        for name in [SYNCHRONISATION, "delete-wait"] {
            assert!(offered(Profile::Balanced, &[name.to_owned()], false).is_err());
            assert!(offered(Profile::Balanced, &[name.to_owned()], true).unwrap().contains(&"delete-wait"));
        }
    }

    #[test]
    fn every_peer_operator_maps_to_names_of_ours() {
        for (operator, ours) in peer_operators() {
            assert!(!ours.is_empty(), "{operator}");
            ours.iter().for_each(|name| assert!(operator_names().any(|known| known == *name), "{name}"));
        }
    }

    #[test]
    fn operators_reach_beyond_the_profile() {
        let operators = ["xor-to-band", "boolean-literal"].map(String::from);
        assert_eq!(enabled(Profile::Balanced, &operators), ["true-to-false", "false-to-true", "xor-to-band"]);
    }
}
