' What the add-in does when Excel starts, and whenever a workbook is opened.
Option Explicit

Private WithEvents host As Application

Private Sub Workbook_Open()
    Dim book As Workbook
    Set host = Application
    FillWizard
    For Each book In Application.Workbooks
        If Not book Is ThisWorkbook Then XlfitRepairWorkbook book
    Next
End Sub

Private Sub host_WorkbookOpen(ByVal Wb As Workbook)
    If Not Wb Is ThisWorkbook Then XlfitRepairWorkbook Wb
End Sub

' MacroOptions refuses a hidden workbook, so the add-in is an ordinary one for a moment.
Private Sub FillWizard()
    On Error Resume Next ' the functions work without their help, and the add-in must be hidden again
    Application.ScreenUpdating = False
    ThisWorkbook.IsAddin = False
    XlfitDescribeAll
    ThisWorkbook.IsAddin = True
    ThisWorkbook.Saved = True
    Application.ScreenUpdating = True
End Sub
