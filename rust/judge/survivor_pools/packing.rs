//! Chooses which survivors share a pool. Any choice is sound, and a good one leaves little to run again.
//!
//! A test in which one member takes effect shows nothing of the others. Unless it does in another pool, each of
//! those has to run it by itself. So a survivor joins the pool in which it spoils and loses the least time.

use fixedbitset::FixedBitSet;

use crate::baseline::Baseline;

/// A survivor is offered to so many pools that are still filling, which keeps the work linear.
const MOST_OFFERS: usize = 64;
/// The part of a whole run that joining a pool may lose. What a first pool spoils, the second mostly makes good.
const MOST_LOST_IN_A_FIRST_POOL: f32 = 1.0;
const MOST_LOST_IN_A_LATER_POOL: f32 = 0.3;

pub struct Applicant<'a> {
    pub member: usize,
    /// The tests in which it is expected to take effect, and those that it still wants to see pass.
    pub affects: &'a FixedBitSet,
    pub unchecked: &'a FixedBitSet,
    /// The members that it must not meet. It has the second set once it has passed a pool.
    pub alike: &'a FixedBitSet,
    pub ruled_out: Option<&'a FixedBitSet>,
}

impl Applicant<'_> {
    fn accepts(&self, other: &Self) -> bool {
        !self.alike[other.member] && self.ruled_out.is_none_or(|first| !first[other.member])
    }
}

struct Filling {
    members: Vec<usize>,
    affected: FixedBitSet,
    /// For each test, how many members want to see it pass.
    wanted: Vec<u8>,
}

/// Gives pools of at most `size` members.
pub fn pack(mut applicants: Vec<Applicant>, size: usize, baseline: &Baseline) -> Vec<Vec<usize>> {
    let whole = baseline.whole_run();
    let parts =
        Vec::from_iter(baseline.tests.iter().map(|(_, test)| test.own_duration.div_duration_f32(whole)));
    let loss = |one: &Applicant, pool: &Filling| {
        let own: f32 = one.unchecked.intersection(&pool.affected).map(|test| parts[test]).sum();
        let spoilt = one.affects.difference(&pool.affected);
        own + spoilt.map(|test| parts[test] * f32::from(pool.wanted[test])).sum::<f32>()
    };
    let (mut full, mut filling) = (Vec::new(), Vec::<Filling>::new());
    // Those that are alike each need a pool of their own, so they open the pools.
    applicants.sort_by_cached_key(|one| std::cmp::Reverse(one.alike.count_ones(..)));
    for (place, one) in applicants.iter().enumerate() {
        let most =
            if one.ruled_out.is_none() { MOST_LOST_IN_A_FIRST_POOL } else { MOST_LOST_IN_A_LATER_POOL };
        let fits = |pool: &Filling| {
            pool.members
                .iter()
                .all(|&other| one.accepts(&applicants[other]) && applicants[other].accepts(one))
        };
        let offers = filling.iter().enumerate().rev().take(MOST_OFFERS).filter(|(_, pool)| fits(pool));
        let offers = offers.map(|(at, pool)| (at, loss(one, pool))).filter(|&(_, loss)| loss <= most);
        let size_of = |at: usize| filling[at].members.len();
        let at = offers
            .min_by(|a, b| a.1.total_cmp(&b.1).then(size_of(b.0).cmp(&size_of(a.0))))
            .map_or(filling.len(), |(at, _)| at);
        if at == filling.len() {
            let affected = FixedBitSet::with_capacity(parts.len());
            filling.push(Filling { members: Vec::new(), affected, wanted: vec![0; parts.len()] });
        }
        let pool = &mut filling[at];
        pool.members.push(place);
        pool.affected.union_with(one.affects);
        one.unchecked.ones().for_each(|test| pool.wanted[test] += 1);
        if pool.members.len() == size {
            full.push(filling.remove(at).members);
        }
    }
    full.extend(filling.into_iter().map(|pool| pool.members));
    full.into_iter().map(|pool| pool.into_iter().map(|place| applicants[place].member).collect()).collect()
}
