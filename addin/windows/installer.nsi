; The Windows installer. build.py lays out PAYLOAD and defines it, with VERSION, OUTPUT and COMPRESSOR.
; All that it writes belongs to the one user, so it needs no administrator. With /S it asks nothing.
Target amd64-unicode
SetCompressor ${COMPRESSOR}
RequestExecutionLevel user
ManifestDPIAware true
Name "xlfit"
BrandingText "xlfit ${VERSION}"
OutFile "${OUTPUT}"
InstallDir "$LOCALAPPDATA\Programs\xlfit"

!include LogicLib.nsh
!include MUI2.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\xlfit" ; in Settings > Apps
!define PYTHON "$INSTDIR\runtime\python.exe"
!define SHORTCUT "xlfit - Word.lnk" ; a report that is dropped on it, or sent to it, becomes a Word file

Var earlier ; the folder of the copy that is being upgraded, if there is one

!define MUI_WELCOMEPAGE_TEXT "$(welcome)"
!define MUI_FINISHPAGE_TEXT "$(finished)"
!define MUI_FINISHPAGE_TEXT_LARGE
!insertmacro MUI_PAGE_WELCOME
!define MUI_PAGE_CUSTOMFUNCTION_PRE SkipWhenUpgrading
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES

; NSIS starts with the language of the user's Windows, or else with the first of these.
!define MUI_LANGDLL_ALLLANGUAGES
!define MUI_LANGDLL_WINDOWTITLE "xlfit"
!define MUI_LANGDLL_INFO "Language / 语言"
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese
!insertmacro MUI_RESERVEFILE_LANGDLL

!macro Text name english chinese
  LangString ${name} ${LANG_ENGLISH} "${english}"
  LangString ${name} ${LANG_SIMPCHINESE} "${chinese}"
!macroend
!insertmacro Text lang "en" "zh"
!insertmacro Text welcome \
  "This adds the LSQ_ functions to Excel, and the command xlfit to the Command Prompt. It installs for you alone, and needs neither Python nor an administrator.$\n$\nClose Excel before you go on." \
  "本程序将为 Excel 添加 LSQ_ 函数，并为命令提示符添加 xlfit 命令。仅为当前用户安装，不需要 Python，也不需要管理员权限。$\n$\n继续之前请关闭 Excel。"
!insertmacro Text finished \
  "Start Excel and type =LSQ_R0(11) into a cell. It should show 0.7348.$\n$\nIf it does not, open a new Command Prompt and run: xlfit doctor" \
  "请启动 Excel，在单元格中输入 =LSQ_R0(11)，结果应为 0.7348。$\n$\n若不是，请打开新的命令提示符并运行：xlfit doctor --lang zh"
!insertmacro Text inUse \
  "xlfit is in use. Close Excel, LibreOffice and any xlfit command, then try again." \
  "xlfit 正在使用中。请关闭 Excel、LibreOffice 和所有 xlfit 命令，然后重试。"
!insertmacro Text notEmpty \
  "$INSTDIR holds other files. Choose an empty folder." \
  "$INSTDIR 中已有其他文件。请选择一个空文件夹。"
!insertmacro Text noRuntime \
  "This computer lacks the Microsoft Visual C++ Redistributable (x64), which Python needs. Install it from https://aka.ms/vs/17/release/vc_redist.x64.exe and run this installer again." \
  "这台电脑缺少 Python 所需的 Microsoft Visual C++ 可再发行程序包（x64）。请从 https://aka.ms/vs/17/release/vc_redist.x64.exe 安装后，重新运行本安装程序。"
!insertmacro Text failed \
  "This step failed. The details in the window behind give the reason." \
  "此步骤失败，原因见后面窗口中的详细信息。"

; Ends with exit status 2.
!macro Refuse message
  MessageBox MB_OK|MB_ICONSTOP "${message}" /SD IDOK
  SetErrorLevel 2
  Abort "${message}"
!macroend

; Windows lets nobody write to a program that is running, or to an add-in that Excel has loaded.
!macro WaitFor file
  ${DoWhile} ${FileExists} "${file}"
    ClearErrors
    FileOpen $0 "${file}" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(inUse)" /SD IDCANCEL IDCANCEL`
      SetErrorLevel 2
      Abort "$(inUse)"
    ${EndIf}
  ${Loop}
!macroend

!macro WaitUntilUnused
  !insertmacro WaitFor "${PYTHON}"
  !insertmacro WaitFor "$APPDATA\Microsoft\Excel\XLSTART\xlfit.xlam"
!macroend

; Only the folders that we made are deleted, so a file that the user has put beside them stays.
!macro DeleteFolders
  RMDir /r "$INSTDIR\runtime"
  RMDir /r "$INSTDIR\bin"
  RMDir /r "$INSTDIR\licences"
!macroend

; Leaves Python's exit status in $0.
!macro Python arguments
  nsExec::ExecToLog '"${PYTHON}" ${arguments}'
  Pop $0
!macroend

!macro ChangePath action
  !insertmacro Python '"$INSTDIR\runtime\user_path.py" ${action} "$INSTDIR\bin"'
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=1000 ; for the next Command Prompt
!macroend

Function .onInit
  !insertmacro MUI_LANGDLL_DISPLAY
  ReadRegStr $earlier HKCU "${ENTRY}" InstallLocation
  ${If} $earlier != ""
    StrCpy $INSTDIR $earlier
  ${EndIf}
FunctionEnd

Function SkipWhenUpgrading
  ${If} $earlier != ""
    Abort
  ${EndIf}
FunctionEnd

Section
  !if ! /FileExists "${PAYLOAD}/runtime/vcruntime140_1.dll"
    ${IfNot} ${FileExists} "$SYSDIR\vcruntime140_1.dll"
      !insertmacro Refuse "$(noRuntime)"
    ${EndIf}
  !endif
  ${If} $earlier == ""
  ${AndIfNot} ${FileExists} "$INSTDIR\runtime\user_path.py"
    ${If} ${FileExists} "$INSTDIR\runtime"
    ${OrIf} ${FileExists} "$INSTDIR\bin"
    ${OrIf} ${FileExists} "$INSTDIR\licences"
    ${OrIf} ${FileExists} "$INSTDIR\uninstall.exe"
      !insertmacro Refuse "$(notEmpty)"
    ${EndIf}
  ${EndIf}
  !insertmacro WaitUntilUnused
  !insertmacro DeleteFolders

  ; The entry comes first, so that an install that is cut short can be removed or run again.
  SetOutPath $INSTDIR
  WriteUninstaller "$INSTDIR\uninstall.exe"
  WriteRegStr HKCU "${ENTRY}" DisplayName "xlfit"
  WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${ENTRY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${ENTRY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegStr HKCU "${ENTRY}" Language $LANGUAGE
  WriteRegDWORD HKCU "${ENTRY}" NoModify 1
  WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
  File /r "${PAYLOAD}/*"
  CreateShortcut "$DESKTOP\${SHORTCUT}" "${PYTHON}" '"$INSTDIR\runtime\to_word.py" $(lang)'
  CreateShortcut "$SENDTO\${SHORTCUT}" "${PYTHON}" '"$INSTDIR\runtime\to_word.py" $(lang)'

  !insertmacro ChangePath add
  ${If} $0 == 0
    !insertmacro Python "-m xlfit install excel --lang $(lang)"
  ${EndIf}
  ${If} $0 != 0
    SetDetailsView show
    !insertmacro Refuse "$(failed)"
  ${EndIf}
SectionEnd

Function un.onInit
  ReadRegStr $LANGUAGE HKCU "${ENTRY}" Language
FunctionEnd

Section Uninstall
  !insertmacro WaitUntilUnused
  !insertmacro Python "-m xlfit uninstall --lang $(lang)"
  !insertmacro ChangePath remove
  !insertmacro DeleteFolders
  Delete "$DESKTOP\${SHORTCUT}"
  Delete "$SENDTO\${SHORTCUT}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  DeleteRegKey HKCU "${ENTRY}"
SectionEnd
