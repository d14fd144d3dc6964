//! Microbenchmarks of the kernel. Episode throughput is in creature-steps.

use std::hint::black_box;

use ambler::evaluate::{CpuEvaluator, Evaluator};
use ambler::kernel::cppn::{Activation, Cppn, Link, Node, Source, Weight};
use ambler::kernel::{Simd, Terrain};
use ambler_benches::workloads;
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn bench_episodes(criterion: &mut Criterion) {
    let evolved = workloads::resample(&workloads::evolve_specs(), 200);
    let thread_pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let variants = [
        ("rough", workloads::with_rough_terrain(&evolved)),
        ("16 modules", workloads::with_module_count(&evolved, 16)),
    ];
    for (name, specs) in [("evolved", evolved.clone())].into_iter().chain(variants) {
        let steps =
            CpuEvaluator::default().evaluate(&specs).unwrap().iter().map(|outcome| u64::from(outcome.steps)).sum();
        let mut group = criterion.benchmark_group(name);
        group.throughput(Throughput::Elements(steps)).sample_size(10);
        for simd in Simd::available() {
            let mut evaluator = CpuEvaluator::with_simd(simd).unwrap();
            group.bench_function(simd.name(), |bencher| {
                bencher.iter(|| thread_pool.install(|| evaluator.evaluate(&specs)))
            });
        }
    }

    let spec = &evolved[evolved.len() / 2];
    criterion.bench_function("decode", |bencher| bencher.iter(|| black_box(spec).build_creature()));
    criterion.bench_function("ground", |bencher| bencher.iter(|| black_box(&spec.terrain).to_ground()));
}

fn bench_terrain(criterion: &mut Criterion) {
    let mut cppn = Cppn::new(1, &[Node::new(Activation::Identity, Weight::ONE)]).unwrap();
    cppn.connect(Link { from: Source::Input(0), to: 0, weight: Weight::ONE, enabled: true }).unwrap();
    for activation in [Activation::FastSine, Activation::Sigmoid, Activation::Square, Activation::Tanh].repeat(2) {
        cppn.split_link(0, Node::new(activation, Weight::DELTA)).unwrap();
    }
    criterion.bench_function("terrain of 9 nodes", |bencher| bencher.iter(|| Terrain::from_cppn(black_box(&cppn))));
}

criterion_group!(benches, bench_episodes, bench_terrain);
criterion_main!(benches);
