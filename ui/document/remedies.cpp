#include "ui/document/remedies.h"

#include <QStringList>
#include <algorithm>
#include <span>

#include "core/io/import_options.h"
#include "core/workflows/failure.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

struct KeyedText {
    std::string_view key;
    const char* text;
};

constexpr KeyedText kSettingLabels[] = {{"preset", "Preset"},
                                        {"scales", "Scales, steps"},
                                        {"width", "Width"},
                                        {"steps", "Frames"},
                                        {"stride", "Stride, steps"},
                                        {"batch", "Batch size"},
                                        {"epochs", "Epochs"},
                                        {"fill-limit", "Fill limit, steps"},
                                        {"time-step", "Time step, s"},
                                        {"learning-rate", "Learning rate"},
                                        {"seed", "Seed"}};

/// The remedies that are not a form field, by diagnostic code or by option key.
constexpr KeyedText kInstructions[] = {
    {"pca-without-normal-rows", "Choose Mark normal and drag over the rows to fit it on."},
    {"no-training-sensors", "Select at least one sensor in the Sensors panel."},
    {"sensors", "Change the selection in the Sensors panel."},
    {"normal", "Change the ranges under “Train on” in the Model panel."},
    {"train-rows", "Change the ranges under “Train on” in the Model panel."},
    {"threshold", "Change the threshold in the Alarm panel."}};

QString findText(std::span<const KeyedText> texts, std::string_view key) {
    const auto entry = std::ranges::find(texts, key, &KeyedText::key);
    return entry == texts.end() ? QString() : QString(entry->text);
}

QString getField(const Diagnostic& diagnostic, std::string_view name) {
    const auto field = diagnostic.fields.find(name);
    return field == diagnostic.fields.end() ? QString() : toQString(field->second);
}

/// Returns an empty string for an option that has no control, or whose remedy is a button.
QString describeOptionRemedy(std::string_view key, const QString& value) {
    QString label = getSettingLabel(key);
    QString location = "the Model panel";
    const auto descriptors = getImportOptionDescriptors();
    if (const auto descriptor = std::ranges::find(descriptors, key, &ImportOptionDescriptor::key);
        descriptor != descriptors.end()) {
        label = toQString(descriptor->label);
        location = "the import options";
    }
    if (label.isEmpty()) return findText(kInstructions, key);
    return value.isEmpty() ? QString("Change “%1” in %2.").arg(label, location)
                           : QString("Set “%1” to “%2” in %3.").arg(label, value, location);
}

QString describeRemedy(const Diagnostic& diagnostic) {
    if (QString remedy = findText(kInstructions, diagnostic.code); !remedy.isEmpty()) return remedy;
    if (!listOptionChoices(diagnostic).empty()) return {};  // Each choice gets a button.
    // A suggested value belongs to the last key. An invalid value is no suggestion.
    const QStringList keys = getField(diagnostic, "option").split(',', Qt::SkipEmptyParts);
    const QString value =
        diagnostic.code == "invalid-option-value" ? QString() : getField(diagnostic, "value");
    QStringList remedies;
    for (const QString& key : keys)
        remedies << describeOptionRemedy(key.toStdString(), key == keys.back() ? value : QString());
    remedies.removeAll(QString());
    remedies.removeDuplicates();
    for (qsizetype index = 1; index < remedies.size(); ++index)
        remedies[index].replace(0, 1, "Or " + remedies[index].first(1).toLower());
    return remedies.join(' ');
}

}  // namespace

QString describeDiagnostic(const Diagnostic& diagnostic) {
    return (toQString(diagnostic.message) + ' ' + describeRemedy(diagnostic)).trimmed();
}

QString describeException(const std::exception_ptr& exception) {
    return describeDiagnostic(classifyFailure(exception).diagnostic);
}

QString getSettingLabel(std::string_view key) {
    return findText(kSettingLabels, key);
}

}  // namespace mscred::ui
