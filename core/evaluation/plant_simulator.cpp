#include "core/evaluation/plant_simulator.h"

#include <algorithm>
#include <array>
#include <format>

#include "core/base/errors.h"
#include "core/detector/random_generator.h"
#include "core/timeseries/limits.h"

namespace mscred {
namespace {

/// One sensor of a pump. Its value is offset + gain * x + noise, where x is load^exponent after a
/// first-order lag.
struct Instrument {
    std::string_view name;
    std::string_view unit;
    double offset;
    double gain;
    int exponent;    ///< By the pump affinity laws: 1 for flow, 2 for pressure, 3 for power.
    double lagRows;  ///< The time constant of the lag.
    double noiseDeviation;
    double stepsPerUnit;  ///< The reciprocal of the quantisation step.
};

constexpr std::array<Instrument, 6> kInstruments{{
    {"Speed", "rpm", 0, 1480, 1, 1, 6, 10},
    {"Flow", "m3/h", 0, 220, 1, 1, 1.4, 100},
    {"Pressure", "bar", 1.2, 4.6, 2, 1, 0.04, 1000},
    {"Current", "A", 14, 58, 3, 1, 0.55, 100},
    {"Bearing temperature", "degC", 38, 26, 3, 20, 0.25, 100},
    {"Vibration", "mm/s", 0.9, 1.7, 2, 1, 0.08, 1000},
}};

struct FaultPlan {
    FaultKind kind;
    int instrumentIndex;
    int64_t maxRowCount;
};

constexpr std::array<FaultPlan, 6> kFaultPlans{{
    {FaultKind::Spike, 2, 3},
    {FaultKind::Offset, 5, 150},
    {FaultKind::Drift, 4, 360},
    {FaultKind::Stuck, 1, 180},
    {FaultKind::NoiseBurst, 3, 90},
    {FaultKind::BrokenRelation, 1, 200},
}};

/// Returns a stationary AR(1) process, x_t = phi x_{t-1} + sigma sqrt(1 - phi^2) e_t, with
/// sigma = `standardDeviation`, phi = exp(-1 / `correlationRows`) and standard normal e_t.
std::vector<double> generateAr1Noise(RandomGenerator& random, int64_t rowCount,
                                     double standardDeviation, double correlationRows) {
    const double phi = std::exp(-1 / correlationRows);
    std::vector<double> values(rowCount);
    double state = standardDeviation * random.sampleNormal();
    for (double& value : values)
        value = state =
            phi * state + standardDeviation * std::sqrt(1 - phi * phi) * random.sampleNormal();
    return values;
}

/// Returns a pump's speed as a fraction of full speed: the sum of a daily cycle, the shared
/// `demand` and the pump's own control noise.
std::vector<double> simulatePumpLoad(RandomGenerator& random, const std::vector<double>& demand) {
    std::vector<double> load = generateAr1Noise(random, std::ssize(demand), 0.025, 4);
    for (size_t row = 0; row < load.size(); ++row)
        load[row] += 0.76 - 0.06 * std::cos(2 * std::numbers::pi * row / 1440) + demand[row];
    return load;
}

/// Starts and stops the pump at random intervals, with linear ramps. The pump runs during each of
/// its `faults`, so that they are observable.
void applyOnOffCycles(RandomGenerator& random, std::vector<double>& load,
                      std::span<const RowRange> faults) {
    constexpr int64_t kMinRunRows = 150;
    constexpr int64_t kMaxRunRows = 500;
    constexpr int64_t kFaultMarginRows = 30;
    constexpr double kRampRows = 5;
    bool isCommandedOn = random.sampleIndex(2) == 0;
    double speedFactor = isCommandedOn ? 1 : 0;
    for (int64_t row = 0, nextSwitchRow = 0; row < std::ssize(load); ++row) {
        if (row == nextSwitchRow) {
            isCommandedOn = !isCommandedOn;
            nextSwitchRow += kMinRunRows + random.sampleIndex(kMaxRunRows - kMinRunRows);
        }
        const bool isNearFault = std::ranges::any_of(faults, [&](const RowRange& rows) {
            return row >= rows.first - kFaultMarginRows && row <= rows.last + kFaultMarginRows;
        });
        speedFactor =
            std::clamp(speedFactor + (isCommandedOn || isNearFault ? 1 : -1) / kRampRows, 0.0, 1.0);
        load[row] *= speedFactor;
    }
}

std::vector<double> simulateInstrument(RandomGenerator& random, const Instrument& instrument,
                                       const std::vector<double>& load) {
    std::vector<double> values(load.size());
    double state = std::pow(load.front(), instrument.exponent);
    for (size_t row = 0; row < load.size(); ++row) {
        state += (std::pow(load[row], instrument.exponent) - state) / instrument.lagRows;
        values[row] = instrument.offset + instrument.gain * state +
                      instrument.noiseDeviation * random.sampleNormal();
    }
    return values;
}

/// Divides the second half of the rows into one slot for each fault. Consecutive faults affect
/// different pumps. The sustained fault takes the remaining rows, if they are two hours or more.
std::vector<InjectedFault> planFaults(RandomGenerator& random, const SimulationOptions& options) {
    const int64_t slotRowCount = options.rowCount / 2 / std::ssize(kFaultPlans);
    const int pumpCount = std::max<int>(options.sensorCount / kInstruments.size(), 1);
    std::vector<InjectedFault> faults;
    if (!options.hasFaults || slotRowCount < 8) return faults;
    for (const FaultPlan& plan : kFaultPlans) {
        const int index = std::ssize(faults);
        const int64_t first = options.rowCount / 2 + index * slotRowCount + slotRowCount / 8 +
                              random.sampleIndex(slotRowCount / 4);
        const int sensor =
            (index % pumpCount * kInstruments.size() + plan.instrumentIndex) % options.sensorCount;
        faults.push_back(
            {plan.kind, sensor, {first, first + std::min(plan.maxRowCount, slotRowCount / 2) - 1}});
    }
    constexpr int64_t kMinSustainedRowCount = 120;
    constexpr int kCurrentIndex = 3;
    const RowRange remainingRows{faults.back().rows.last + slotRowCount / 8, options.rowCount - 1};
    if (remainingRows.getRowCount() >= kMinSustainedRowCount)
        faults.push_back(
            {FaultKind::Sustained, kCurrentIndex % options.sensorCount, remainingRows});
    return faults;
}

void injectFault(RandomGenerator& random, const InjectedFault& fault,
                 const std::vector<double>& demand, std::vector<double>& values) {
    const Instrument& instrument = kInstruments[fault.sensor % kInstruments.size()];
    const double amplitude = 0.5 * instrument.gain;
    std::vector<double> independentValues;
    if (fault.kind == FaultKind::BrokenRelation)
        independentValues =
            simulateInstrument(random, instrument, simulatePumpLoad(random, demand));
    for (int64_t row = fault.rows.first; row <= fault.rows.last; ++row) {
        const double progress = (row - fault.rows.first + 1.0) / fault.rows.getRowCount();
        switch (fault.kind) {
            case FaultKind::Spike:
            case FaultKind::Offset: values[row] += amplitude; break;
            case FaultKind::Drift: values[row] += amplitude * progress; break;
            case FaultKind::Stuck: values[row] = values[fault.rows.first]; break;
            case FaultKind::NoiseBurst: values[row] += amplitude / 6 * random.sampleNormal(); break;
            case FaultKind::BrokenRelation: values[row] = independentValues[row]; break;
            case FaultKind::Sustained: values[row] += 0.07 * instrument.gain; break;
        }
    }
}

}  // namespace

std::string_view getFaultName(FaultKind kind) {
    constexpr std::array<std::string_view, 7> kNames{
        "spike", "offset", "drift", "stuck", "noise burst", "broken relation", "sustained offset"};
    return kNames[static_cast<size_t>(kind)];
}

SimulatedPlant simulatePlant(const SimulationOptions& options, const JobControl& job) {
    using namespace std::chrono_literals;
    constexpr Time kStart = std::chrono::sys_days(2024y / std::chrono::March / 4);
    constexpr int64_t kMaxRowCount = (kMaxTime - kStart) / 1min;
    if (options.sensorCount < 1 || options.rowCount < 1 || options.rowCount > kMaxRowCount) {
        throw InputError(
            std::format("Cannot simulate {} sensors and {} rows: a plant needs at least 1 sensor, "
                        "and 1 to {} rows.",
                        options.sensorCount, options.rowCount, kMaxRowCount));
    }
    checkTableSize(options.rowCount, options.sensorCount);

    // Faults use their own random stream, so the normal rows are the same with and without them.
    RandomGenerator random(options.seed, 0);
    RandomGenerator faultRandom(options.seed, 1);
    SimulatedPlant plant{.faults = planFaults(faultRandom, options)};
    Series& series = plant.series;
    const std::vector<double> demand = generateAr1Noise(random, options.rowCount, 0.02, 60);
    std::vector<double> load;
    for (int sensor = 0; sensor < options.sensorCount; ++sensor) {
        job.reportProgress("Simulating", 1.0 * sensor / options.sensorCount);
        const Instrument& instrument = kInstruments[sensor % kInstruments.size()];
        if (sensor % kInstruments.size() == 0) {
            load = simulatePumpLoad(random, demand);
            std::vector<RowRange> pumpFaultRows;
            for (const InjectedFault& fault : plant.faults)
                if (fault.sensor / kInstruments.size() == sensor / kInstruments.size())
                    pumpFaultRows.push_back(fault.rows);
            if (options.isSwitching) applyOnOffCycles(random, load, pumpFaultRows);
        }
        std::vector<double> values = simulateInstrument(random, instrument, load);
        for (const InjectedFault& fault : plant.faults)
            if (fault.sensor == sensor) injectFault(faultRandom, fault, demand, values);
        for (double& value : values)
            value = std::round(value * instrument.stepsPerUnit) / instrument.stepsPerUnit;
        series.sensors.push_back(
            {std::format("P{} {}", 101 + sensor / kInstruments.size(), instrument.name),
             std::string(instrument.unit), std::move(values)});
    }

    series.timeKind = TimeKind::Local;
    series.times.resize(options.rowCount);
    for (int64_t row = 0; row < options.rowCount; ++row) series.times[row] = kStart + row * 1min;
    series.labels.resize(options.rowCount);
    for (const InjectedFault& fault : plant.faults)
        std::fill_n(series.labels.begin() + fault.rows.first, fault.rows.getRowCount(), 1);
    return plant;
}

}  // namespace mscred
