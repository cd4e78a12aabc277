#include <QBoxLayout>
#include <QFileInfo>
#include <QIcon>
#include <QLabel>
#include <QListWidget>
#include <QPushButton>

#include "ui/file_dialog_controller.h"
#include "ui/panels/panels.h"
#include "ui/style/widgets.h"

namespace mscred::ui {
namespace {

class WelcomePage : public QWidget {
public:
    explicit WelcomePage(FileDialogController& fileDialogs) {
        auto* logo = new QLabel;
        logo->setPixmap(QIcon(":/mscred.png").pixmap(72));
        auto* titleLayout = new QVBoxLayout;
        titleLayout->addWidget(makeLabel("MSCRED Workbench", "title"));
        titleLayout->addWidget(makeLabel(
            "Find when, and through which sensors, a plant left normal operation.", "muted"));
        auto* headerLayout = new QHBoxLayout;
        headerLayout->setSpacing(18);
        headerLayout->addWidget(logo);
        headerLayout->addLayout(titleLayout, 1);
        titleLayout->setSpacing(4);

        auto* openButton = makeButton("Open data or a project…", "welcomeOpen", "primary");
        auto* demoButton = makeButton("Try the demo", "welcomeDemo");
        auto* buttonLayout = new QHBoxLayout;
        for (QPushButton* button : {openButton, demoButton}) {
            button->setMinimumHeight(36);
            buttonLayout->addWidget(button);
        }
        connect(openButton, &QPushButton::clicked, &fileDialogs,
                &FileDialogController::chooseAndOpenFiles);
        connect(demoButton, &QPushButton::clicked, &fileDialogs, &FileDialogController::openDemo);
        connect(recentFileList_, &QListWidget::itemClicked, this,
                [&fileDialogs](const QListWidgetItem* item) {
                    fileDialogs.openFiles({item->data(Qt::UserRole).toString()});
                });
        connect(&fileDialogs, &FileDialogController::recentFilesChanged, this,
                &WelcomePage::populateRecentFiles);
        recentFileList_->setTextElideMode(Qt::ElideMiddle);
        recentFileList_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        recentFileList_->setCursor(Qt::PointingHandCursor);

        auto* cardLayout = new QVBoxLayout;
        cardLayout->setSpacing(14);
        cardLayout->addLayout(headerLayout);
        cardLayout->addSpacing(6);
        cardLayout->addLayout(buttonLayout);
        cardLayout->addWidget(
            makeLabel("Or drop files onto the application: CSV and other delimited text, Excel, "
                      "HDF5 or NumPy. Several files with the same sensors are joined in time.",
                      "muted"));
        cardLayout->addWidget(recentTitleLabel_);
        cardLayout->addWidget(recentFileList_);
        QWidget* card = makeCard(cardLayout, 32);
        card->setFixedWidth(600);
        auto* pageLayout = new QVBoxLayout(this);
        pageLayout->addStretch(2);
        auto* centreLayout = new QHBoxLayout;
        centreLayout->addWidget(card);
        pageLayout->addLayout(centreLayout);
        pageLayout->addStretch(3);
        populateRecentFiles();
    }

private:
    void populateRecentFiles() {
        recentFileList_->clear();
        for (const QString& path : FileDialogController::getRecentFiles()) {
            const QFileInfo file(path);
            (new QListWidgetItem(file.fileName() + "   —   " + file.path(), recentFileList_))
                ->setData(Qt::UserRole, path);
        }
        recentTitleLabel_->setVisible(recentFileList_->count() > 0);
        recentFileList_->setVisible(recentFileList_->count() > 0);
        recentFileList_->setFixedHeight(recentFileList_->count() * (fontMetrics().height() + 10) +
                                        2);
    }

    QLabel* recentTitleLabel_ = makeLabel("Recent", "heading");
    QListWidget* recentFileList_ = assignObjectName(new QListWidget, "welcomeRecent");
};

}  // namespace

QWidget* makeWelcomePage(FileDialogController& fileDialogs) {
    return new WelcomePage(fileDialogs);
}

}  // namespace mscred::ui
